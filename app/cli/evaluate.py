"""`trilume evaluate`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import options, output
from trilume.core import terminal_text
from trilume.core.recognition import METHODS, Settings

if TYPE_CHECKING:
    from trilume.app.cli.inputs import Reader
    from trilume.core.evaluation import Report, Trial

_CONFUSIONS_SHOWN = 5


def _names(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[str, ...]:
    return tuple(name.strip() for name in (value or "").split(",") if name.strip())


@click.command()
@click.argument("tree", type=options.PATH, required=False)
@click.option("--train", callback=_names, metavar="A,B", help="The inputs to enrol, by name; * and ? are patterns.")
@click.option("--test", callback=_names, metavar="C,D", help="The inputs to search for.")
@click.option("--people", callback=_names, metavar="A,B..C", help="Only these people: names, patterns or ranges.")
@click.option("--method", "methods", type=click.Choice(METHODS), multiple=True, help="May be given several times.")
@click.option(
    "--study",
    type=click.Choice(["sweep", "experiments", "lighting", "ablation"]),
    help="Wavelet stages 2 to 6; the three published experiments, depth against photos; "
    "Yale B's lighting subsets; or what each part of the default method adds.",
)
@click.option("-o", "--output", "folder", type=options.PATH, metavar="DIR", help="Write JSON, CSV and plots here.")
@options.json_option
@click.option(
    "--gallery",
    "gallery_path",
    type=options.PATH,
    metavar="FILE",
    help="In place of TREE: a gallery, whose samples are named 1, 2, 3...",
)
@options.photo_option
@options.reader_options
@options.settings_options
def evaluate(
    tree: Path | None,
    train: tuple[str, ...],
    test: tuple[str, ...],
    people: tuple[str, ...],
    methods: tuple[str, ...],
    study: str | None,
    folder: Path | None,
    as_json: bool,
    gallery_path: Path | None,
    photo: bool,
    reader: Reader,
    settings: Settings,
) -> None:
    """Measure recognition on TREE/PERSON/CAPTURE, or with --photo on TREE/PERSON/IMAGE. No gallery is changed."""
    from trilume.core.evaluation import (
        evaluation,
        export_report,
        gallery_items,
        item_names,
        of_people,
        report_as_json,
        tree_items,
    )

    if (tree is None) == (gallery_path is None):
        raise click.UsageError("Give either TREE or --gallery.")
    photo |= study == "lighting"
    with ExitStack() as stack:
        if tree is None:
            items = gallery_items(stack.enter_context(options.open_gallery(gallery_path)))
        else:
            items = tree_items(tree, photo=photo, read=reader.photo if photo else reader.capture)
        items = of_people(items, people) if people else items
        trials = _trials(study, train, test, methods, settings, item_names(items))
        report = evaluation.evaluate(items, trials, stack.enter_context(output.progress_bar("Evaluating")))
    for problem in report.problems:
        output.warn(problem)
    if as_json:
        output.json_line(report_as_json(report))
    else:
        _show(report)
    if folder:
        export_report(report, folder)
        output.note(f"Wrote the tables and plots to {folder}.")
    click.get_current_context().exit(output.REFUSED if report.problems else 0)


def _trials(
    study: str | None,
    train: tuple[str, ...],
    test: tuple[str, ...],
    methods: Sequence[str],
    settings: Settings,
    names: Sequence[str],
) -> list[Trial]:
    from trilume.core.evaluation import Protocol, studies

    if study in ("experiments", "lighting") and (train or test):
        raise click.UsageError(f"--study {study} has its own split; leave out --train and --test.")
    if study in ("lighting", "ablation") and methods:
        raise click.UsageError(f"--study {study} has its own method; leave out --method.")
    if study == "experiments":
        return studies.experiments(methods or studies.CLASSIFIERS, settings)
    if study == "lighting":
        return studies.lighting(names, settings)
    if study == "sweep" and not (train or test):
        train, test = studies.EXPERIMENTS[0].train, studies.EXPERIMENTS[0].test
    if not (train and test):
        raise click.UsageError(
            f"Give --train and --test; the inputs have names such as {terminal_text(', '.join(names[:6]))}."
        )
    protocol = Protocol(train, test)
    if study == "sweep":
        return studies.stage_sweep(protocol, methods or ["wpn"], settings)
    if study == "ablation":
        return studies.ablation(protocol, settings)
    return studies.comparison(protocol, methods or ["default"], settings)


def _show(report: Report) -> None:
    from trilume.core.evaluation import tables

    shown = [tables.summary_table(report), tables.albedo_table(report)]
    if any(result.trial.condition for result in report.results):
        shown.append(tables.grid_table(report))
    else:
        shown.append(tables.confusion_table(report, _CONFUSIONS_SHOWN))
    for table in shown:
        if len(table) > 1:
            output.table(table)
            output.result("")
    output.result(f"From frames to an aligned face: {report.examine_ms:.0f} ms.")
