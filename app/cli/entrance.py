"""`trilume entrance`: a desk with a rig and no gallery."""

from contextlib import closing

import click

from trilume.app.cli import output
from trilume.app.cli.options import json_option, profile_option
from trilume.core import InputError


@click.group(invoke_without_command=True)
@click.option("--once", is_flag=True, help="Answer for whoever is at the rig now, and stop.")
@profile_option
@json_option
@click.pass_context
def entrance(ctx: click.Context, once: bool, profile: str | None, as_json: bool) -> None:
    """Serve visitors at this rig, with the verdicts of the gallery's owner, until stopped.

    The profile's actions work this entrance's own door. While the owner cannot be reached, it stays shut.
    """
    if ctx.invoked_subcommand:
        return
    from trilume.core.workflows import release_door

    release_door(profile)
    from trilume.app.cli.check_in import served_visits
    from trilume.core.devices import chosen_path, find_profile, seal_saved
    from trilume.core.server import Entrance, saved_pairing
    from trilume.core.workflows import DeskSettings

    seal_saved(chosen_path(profile))
    chosen = find_profile(profile)
    settings, pairing = DeskSettings.of(chosen), saved_pairing(chosen.name)
    if pairing is None:
        raise InputError(f"the profile '{chosen.name}' is not paired; on the owner, run `trilume serve pair NAME`")

    def report(problem: str | None) -> None:
        output.note(f"Warning: {problem}" if problem else f"The owner at {pairing.address} answers.")

    with (
        Entrance(pairing, settings.direction, report) as judge,
        closing(served_visits(judge, chosen, settings, not once)) as visits,
    ):
        for visit in visits:
            decision = visit.decision
            if as_json:
                output.json_line(visit.as_json())
            else:
                parts = decision.verdict, visit.named.person if visit.named else None, decision.reason
                output.result(f"{visit.time.astimezone():%H:%M:%S} {', '.join(filter(None, parts))}")
    ctx.exit({"match": 0, "error": output.UNUSABLE}.get(decision.verdict, output.REFUSED))


def _profile_name(given: str | None) -> str:
    """--profile may stand before the subcommand's name as well as after it."""
    from trilume.core.devices import find_profile

    parent = click.get_current_context().parent
    return find_profile(given or (parent.params["profile"] if parent else None)).name


@entrance.command("pair")
@click.argument("address")
@click.argument("code", nargs=-1, required=True)
@profile_option
def pair_with(address: str, code: tuple[str, ...], profile: str | None) -> None:
    """Join the owner at ADDRESS, with the CODE that `trilume serve pair` printed there."""
    from trilume.core.server import pair

    pairing = pair(_profile_name(profile), address, "".join(code))
    output.result(f"Paired with {pairing.address} as {pairing.name}.")


@entrance.command()
@profile_option
def forget(profile: str | None) -> None:
    """Stop being an entrance. Revoke it on the owner too."""
    from trilume.core.server import forget_pairing

    forget_pairing(name := _profile_name(profile))
    output.result(f"The profile '{name}' is no longer paired.")
