"""`trilume evaluate`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import options, output
from trilume.core.recognition import METHODS, Settings

if TYPE_CHECKING:
    from trilume.app.cli.inputs import InputReader
    from trilume.core.evaluation import Item, Report

_CONFUSIONS_SHOWN, _KINDS_SHOWN, _PAIRS_SHOWN = 5, 60, 15


@click.command()
@click.argument("tree", type=options.PATH, required=False)
@click.option("--train", default="", metavar="A,B", help="The inputs to enrol, by name; * and ? are patterns.")
@click.option("--test", default="", metavar="C,D", help="The inputs to search for; by default all the rest.")
@click.option(
    "--folds", type=click.IntRange(2), metavar="N", help="In place of both: cross-validate over each person's inputs."
)
@click.option("--people", default="", metavar="A,B..C", help="Only these people: names, patterns or ranges.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="M",
    help=f"{', '.join(METHODS)}; or your own method or classifier, as FILE.py:NAME or MODULE:NAME, whose code is run. "
    "May be given several times.",
)
@click.option("--option", "own_options", multiple=True, metavar="NAME=VALUE", help="An option of such a method.")
@click.option(
    "--study",
    type=click.Choice(["sweep", "experiments", "lighting", "ablation"]),
    help="Wavelet stages 2 to 6; the three published experiments, depth against photos; "
    "Yale B's lighting subsets; or what each part of the default method adds.",
)
@options.folder_option("Write JSON, CSV, LaTeX and plots here.", required=False)
@click.option("--pieces", is_flag=True, help="With -o: also the aligned faces, subbands, features and eigenfaces.")
@click.option("--follow", metavar="PERSON/NAME", help="With -o: also draw each step of the first trial for this input.")
@options.json_option
@click.option(
    "--gallery",
    "gallery_path",
    type=options.PATH,
    metavar="FILE",
    help="In place of TREE: a gallery, whose samples are called by their poses, or 1, 2, 3...",
)
@options.photo_option
@click.option("--depth", is_flag=True, help="The inputs are range images (.npy, 16-bit PNG) or meshes.")
@options.reader_options
@options.settings_options
def evaluate(
    tree: Path | None,
    train: str,
    test: str,
    folds: int | None,
    people: str,
    methods: tuple[str, ...],
    own_options: tuple[str, ...],
    study: str | None,
    folder: Path | None,
    pieces: bool,
    follow: str | None,
    as_json: bool,
    gallery_path: Path | None,
    photo: bool,
    depth: bool,
    reader: InputReader,
    settings: Settings,
) -> None:
    """Measure recognition on TREE/PERSON/NAME: captures, photos, or range images and meshes. No gallery is changed."""
    from trilume.core.evaluation import (
        Bench,
        Protocol,
        export_pieces,
        export_report,
        export_walkthrough,
        gallery_items,
        names_in,
        of_people,
        options_in,
        report_as_json,
        study_trials,
        tree_items,
    )

    if (tree is None) == (gallery_path is None):
        raise click.UsageError("Give either TREE or --gallery.")
    if (pieces or follow) and not folder:
        raise click.UsageError("--pieces and --follow write files; say where with -o DIR.")
    if folds and (train or test):
        raise click.UsageError("--folds takes the place of --train and --test.")
    if depth and tree is None:
        raise click.UsageError("--depth needs a TREE; a gallery holds no range images.")
    photo |= study == "lighting"
    settings = replace(settings, options=options_in(own_options))
    with ExitStack() as stack:
        if tree is None:
            items = gallery_items(stack.enter_context(options.open_gallery(gallery_path, read_only=True)))
        elif depth:
            response, camera, lamps_mm = reader.response, reader.camera, reader.lamps_mm
            items = tree_items(tree, photo=photo, depth=True, response=response, camera=camera, lamps_mm=lamps_mm)
        else:
            items = tree_items(tree, photo=photo, read=reader.photo if photo else reader.capture)
        bench = Bench(of_people(items, names_in(people)) if names_in(people) else items)
        followed = _item(follow, bench.items) if follow else None
        protocol = Protocol(train, test or None, folds or 0)
        trials = study_trials(study or "comparison", bench.items, protocol, methods, settings)
        with output.progress_bar("Evaluating") as progress:
            report = bench.evaluate(trials, progress)
        for problem in report.problems:
            output.warn(problem)
        if as_json:
            output.json_line(report_as_json(report))
        else:
            _show(report, folder is not None)
        if folder:
            first = report.results[0].trial
            with output.progress_bar("Writing") as progress:
                export_report(report, folder, progress)
                if pieces:
                    export_pieces(bench, first, folder / "pieces", progress)
                if followed:
                    export_walkthrough(bench, first, followed, folder / "steps", progress)
            output.note(f"Wrote the tables and plots to {folder}.")
    click.get_current_context().exit(output.REFUSED if report.problems else 0)


def _item(label: str, items: Sequence[Item]) -> Item:
    from trilume.core import normal_name

    for item in items:
        if normal_name(label) in [f"{item.person}/{name}" for name in (item.name, *item.aliases)]:
            return item
    raise click.BadParameter(f"no input is called {label!r}; one is {items[0].label!r}.", param_hint="--follow")


def _show(report: Report, written: bool) -> None:
    from trilume.core import evaluation

    pairs, kinds = evaluation.paired_table(report), evaluation.kind_table(report)
    if any(result.trial.condition for result in report.results):
        shown = [evaluation.grid_table(report)]
    else:
        makers = evaluation.open_set_table, evaluation.verification_table, evaluation.albedo_table
        shown = [evaluation.ranking_table(report), *(evaluation.compact(table_of(report)) for table_of in makers)]
        shown += [kinds] if len(report.results) + 1 < len(kinds) <= _KINDS_SHOWN else []
        shown.append(evaluation.confusion_table(report, _CONFUSIONS_SHOWN))
    for table in [*shown, pairs] if len(pairs) <= _PAIRS_SHOWN + 1 else shown:
        if len(table) > 1:
            output.table(table)
            output.result("")
    if len(pairs) > _PAIRS_SHOWN + 1 and not written:
        output.result(f"-o DIR writes the {len(pairs) - 1} paired tests, and the other tables.")
    for note in report.notes:
        output.result(note)
    output.result(f"From an input to an aligned face: {report.examine_ms:.0f} ms.")
