"""The server's certificate, which the gallery makes and keeps."""

import ipaddress
import secrets
import socket
import ssl
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from trilume.core.gallery.gallery import Gallery

_PEM, _PKCS8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8


def served_certificate(gallery: Gallery) -> str:
    """In PEM, for clients to trust."""
    return _own(gallery)[0]


def server_context(gallery: Gallery) -> ssl.SSLContext:
    """TLS with the gallery's certificate."""
    context, (certificate, key) = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), _own(gallery)
    # OpenSSL takes a key only from a file, so it gets one under a password that is never stored.
    password = secrets.token_hex(32).encode()
    locked = serialization.load_pem_private_key(key.encode(), None).private_bytes(
        _PEM, _PKCS8, serialization.BestAvailableEncryption(password)
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "server.pem")).write_bytes(certificate.encode() + locked)
        context.load_cert_chain(path, password=password)
    return context


def pinned_context(certificate: str) -> ssl.SSLContext:
    """A client's TLS that trusts this certificate alone, under whatever address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata=certificate)
    return context


def _own(gallery: Gallery) -> tuple[str, str]:
    with gallery.transaction():
        if gallery.credential("key") is None:
            key = ec.generate_private_key(ec.SECP256R1())
            gallery.set_credential("key", key.private_bytes(_PEM, _PKCS8, serialization.NoEncryption()).decode())
            gallery.set_credential("certificate", _self_signed(key).public_bytes(_PEM).decode())
        return gallery.credential("certificate") or "", gallery.credential("key") or ""


def _self_signed(key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    """It never expires: entrances pin it, and one with no clock of its own may start in 1970."""
    name, host = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Trilume")]), socket.gethostname()
    hosts = dict.fromkeys(each for each in ("localhost", host, f"{host.partition('.')[0]}.local") if each.isascii())
    addresses = (x509.IPAddress(ipaddress.ip_address(each)) for each in ("127.0.0.1", "::1"))
    return (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 1, 1, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName([*map(x509.DNSName, hosts), *addresses]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
