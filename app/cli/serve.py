"""`trilume serve`: the gallery's API, its tokens, and the pairing of entrances."""

from __future__ import annotations

import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.options import gallery_option, json_option, open_gallery, open_recogniser
from trilume.core import InputError
from trilume.core.recognition import Settings
from trilume.core.server import DEFAULT_PORT

if TYPE_CHECKING:
    from trilume.core.gallery import Gallery, Role


@click.group(invoke_without_command=True)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen; 0.0.0.0 for the whole network. Any but loopback gets TLS.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 for any.")
@click.option("--tls", is_flag=True, help="Use TLS on loopback too, as an entrance on this computer needs.")
@click.option(
    "--false-accept-rate",
    "--strictness",
    "rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=Settings.false_accept_rate,
    show_default=True,
    metavar="RATE",
    help="The share of strangers that may be given a name, at every entrance.",
)
@gallery_option
@click.pass_context
def serve(ctx: click.Context, host: str, port: int, tls: bool, rate: float, gallery_path: Path | None) -> None:
    """Offer the gallery to other programs and entrances over HTTP, until stopped. Every request needs a token."""
    if ctx.invoked_subcommand:
        return
    from trilume.core.server import Listening, Owner, Server

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Like Ctrl-C, so that the last decisions are written.
    with open_gallery(gallery_path) as gallery:
        owner = Owner(open_recogniser(gallery), Settings(false_accept_rate=rate))
        owner.warm_up()
        with Server(owner, Listening(host, port, tls)) as server:
            output.result(f"Serving at {server.address}")
            if warning := gallery.clock_warning():
                output.warn(warning)
            if not gallery.tokens():
                output.note("Nothing is answered without a token: `trilume serve token NAME --role read` makes one.")
            with suppress(KeyboardInterrupt):  # The usual way to end it, which a service manager must see succeed.
                while server.thread.is_alive():
                    time.sleep(0.5)
                raise InputError("the server has stopped by itself")


def _gallery(path: Path | None) -> Gallery:
    """--gallery may stand before the subcommand's name as well as after it."""
    parent = click.get_current_context().parent
    return open_gallery(path or (parent.params["gallery_path"] if parent else None))


@serve.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["read", "identify", "manage"]),
    required=True,
    help="read: members, attendance and events. identify: who a file shows. manage: both, and every change.",
)
@gallery_option
def token(name: str, role: Role, gallery_path: Path | None) -> None:
    """Make a token for the program NAME, and print it. It cannot be shown again."""
    with _gallery(gallery_path) as gallery:
        output.result(gallery.issue_token(name, role))


@serve.command()
@json_option
@gallery_option
def tokens(as_json: bool, gallery_path: Path | None) -> None:
    """List the tokens, the paired entrances, and the codes that wait."""
    from trilume.core.gallery import local_time

    with _gallery(gallery_path) as gallery:
        rows = [(each.name, each.role, local_time(each.made)) for each in gallery.tokens()]
    header = "name", "role", "made"
    if as_json:
        for row in rows:
            output.json_line(dict(zip(header, row, strict=True)))
    elif rows:
        output.table([header, *rows])
    else:
        output.note("There is no token.")


@serve.command()
@click.argument("name")
@gallery_option
def revoke(name: str, gallery_path: Path | None) -> None:
    """End the token or the entrance NAME, from its next request on."""
    with _gallery(gallery_path) as gallery:
        gallery.revoke_token(name)
    output.result(f"Revoked {name}.")


@serve.command()
@click.argument("name")
@gallery_option
def pair(name: str, gallery_path: Path | None) -> None:
    """Print the code with which an entrance, to be called NAME, joins this gallery."""
    from trilume.core.gallery import PAIRING_MINUTES
    from trilume.core.server import pairing_code

    with _gallery(gallery_path) as gallery:
        output.result(pairing_code(gallery, name))
    output.note(f"It works once, for {PAIRING_MINUTES} minutes. At the entrance: trilume entrance pair ADDRESS CODE")


@serve.command("certificate")
@gallery_option
def show_certificate(gallery_path: Path | None) -> None:
    """Print the server's certificate in PEM, for programs to trust."""
    from trilume.core.server import served_certificate

    with _gallery(gallery_path) as gallery:
        click.echo(served_certificate(gallery), nl=False)
