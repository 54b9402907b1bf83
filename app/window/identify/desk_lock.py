"""What ends desk mode. It outlasts the program, so that a restart leads back to the desk and not to the gallery."""

import hashlib
import hmac
import secrets
import unicodedata
from dataclasses import dataclass
from typing import Self

from trilume.app.window.preferences import Preferences
from trilume.core.gallery import Gallery

_FILE = "desk-mode"
_ROUNDS = 256_000


@dataclass(frozen=True)
class DeskLock:
    """The gallery's own passphrase or, where it has none, the hash of one that the operator chose."""

    gallery: Gallery
    salt: str = ""
    digest: str = ""

    @classmethod
    def chosen(cls, gallery: Gallery, passphrase: str) -> Self:
        """A lock that this passphrase opens."""
        salt = secrets.token_hex(16)
        return cls(gallery, salt, _hashed(passphrase, salt))

    @classmethod
    def left_on(cls, gallery: Gallery) -> Self | None:
        """The lock, if this gallery's desk mode was running when the program last ended."""
        stored = Preferences(_FILE)
        if gallery.path is None or stored.get("gallery", "") != str(gallery.path):
            return None
        lock = cls(gallery, stored.get("salt", ""), stored.get("digest", ""))
        return lock if lock.digest or gallery.has_passphrase else None

    def accepts(self, passphrase: str) -> bool:
        """Whether this ends desk mode."""
        if not self.digest:
            return self.gallery.accepts(passphrase)
        return hmac.compare_digest(_hashed(passphrase, self.salt).encode(), self.digest.encode())

    def keep(self) -> None:
        """Until `discard`, each start is in desk mode. A gallery in memory has no next start."""
        self._store(gallery=str(self.gallery.path), salt=self.salt, digest=self.digest)

    def discard(self) -> None:
        """The operator has ended desk mode."""
        self._store(gallery="", salt="", digest="")

    def _store(self, **values: str) -> None:
        if self.gallery.path:
            stored = Preferences(_FILE)
            for key, value in values.items():
                stored.set(key, value)
            stored.save()


def _hashed(passphrase: str, salt: str) -> str:
    text = unicodedata.normalize("NFC", passphrase).encode(errors="surrogatepass")
    return hashlib.pbkdf2_hmac("sha512", text, salt.encode(), _ROUNDS).hex()
