"""`trilume models`: the two optional networks."""

from pathlib import Path

import click

from trilume.app.cli import output
from trilume.app.cli.options import PATH


@click.group(invoke_without_command=True)
@click.pass_context
def models(ctx: click.Context) -> None:
    """Say whether the optional face networks, YuNet and SFace, are installed.

    They add appearance to the match, and ordinary portraits need them. Without them everything works on shape.
    """
    if ctx.invoked_subcommand:
        return
    from trilume.core.faces import missing_models, models_folder

    if cause := missing_models():
        output.result(f"The networks are not in use ({cause}). `trilume models fetch` gets them.")
        ctx.exit(output.REFUSED)
    output.result(f"The networks in {models_folder()} are in use.")


@models.command()
@click.option("--from", "source", type=PATH, metavar="DIR", help="Copy them from a folder, with no network.")
def fetch(source: Path | None) -> None:
    """Download the networks (11 MB) from huggingface.co, and check their hashes."""
    from trilume.core.faces import fetch_models

    with output.progress_bar("Fetching the networks") as progress:
        folder = fetch_models(source, progress)
    output.result(f"The networks are in {folder}. Nobody needs enrolling again.")
