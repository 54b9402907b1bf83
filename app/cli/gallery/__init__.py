"""`trilume gallery`: looking after the people who are enrolled."""

import signal
import threading
from functools import partial

import click

from trilume.app.cli.gallery import first_visits, importing, logs, members, upkeep, visits


@click.group(
    commands=[
        *(members.list_people, members.rename, members.set_details, members.samples, members.remove, members.export),
        *(logs.attendance, logs.history, logs.retention, logs.clock, logs.outbox),
        *(members.add, members.merge, importing.import_list, first_visits.confirm),
        *(visits.inside, visits.visits, visits.totals, visits.check_in, visits.check_out, visits.correct),
        *(upkeep.backup, upkeep.restore, upkeep.passphrase, upkeep.check, upkeep.tidy),
    ]
)
@click.pass_context
def gallery(ctx: click.Context) -> None:
    """Look after the enrolled people, their attendance and the gallery's file."""
    if threading.current_thread() is not threading.main_thread():
        return
    # Stopped like Ctrl-C, a backup or an export takes away what it has half written.
    for ending in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
            ctx.call_on_close(partial(signal.signal, ending, signal.SIG_DFL))
