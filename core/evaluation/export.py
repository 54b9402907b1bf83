"""A report as JSON, CSV and figures."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from trilume.core.captures.files.writing import write_atomically
from trilume.core.evaluation import tables
from trilume.core.evaluation.bench import Bench
from trilume.core.evaluation.figures.canvas import save_charts
from trilume.core.evaluation.figures.catalogue import exported_charts, walkthrough_charts
from trilume.core.evaluation.items import Item
from trilume.core.evaluation.metrics import Rate
from trilume.core.evaluation.protocol import Trial
from trilume.core.evaluation.report import Errors, InputKind, OpenSet, Report, Result
from trilume.core.evaluation.walkthrough import walk_through
from trilume.core.progress import Progress, silent
from trilume.core.text import file_name, write_csv


def export_report(report: Report, folder: Path | str, progress: Progress = silent) -> None:
    """Write `report.json`, a CSV file for each table, curve and score matrix, and each figure as PNG, SVG and PDF."""
    folder = Path(folder)
    write_atomically(folder / "report.json", json.dumps(report_as_json(report), indent=1).encode())
    for name, table in {
        "summary": tables.summary_table(report),
        "grid": tables.grid_table(report),
        "published": tables.published_table(report),
        "verification": tables.verification_table(report),
        "kinds": tables.kind_table(report),
        "albedo": tables.albedo_table(report),
        "confusions": tables.confusion_table(report),
        "probes": tables.probe_table(*report.results),
        "cmc": tables.cmc_table(report),
        "det": tables.det_table(report),
        "roc": tables.roc_table(report),
    }.items():
        write_csv(folder / f"{name}.csv", table)
    for name, result in zip(file_names([each.trial.label for each in report.results]), report.results, strict=True):
        write_csv(folder / "scores" / f"{name}.csv", tables.score_rows(result))
    save_charts(exported_charts(report), folder, progress)


def export_walkthrough(
    bench: Bench, trial: Trial, probe: Item, folder: Path | str, progress: Progress = silent
) -> None:
    """Write each step of one input through a trial's method, as PNG, SVG and PDF."""
    charts = walkthrough_charts(walk_through(bench, trial, probe))
    numbered = [chart._replace(name=f"step{number}-{chart.name}") for number, chart in enumerate(charts, 1)]
    save_charts(numbered, Path(folder), progress)


def file_names(texts: Sequence[str]) -> list[str]:
    """A file name for each text, no two alike even where case does not count."""
    names: dict[str, str] = {}
    for text in texts:
        name, number = file_name(text), 1
        while name.casefold() in names:
            number += 1
            name = f"{file_name(text)} ({number})"
        names[name.casefold()] = name
    return list(names.values())


def report_as_json(report: Report) -> dict[str, Any]:
    """The figures and how they were made, in plain values. Rates run from 0 to 1."""
    return {
        "version": report.version,
        "networks": report.networks,
        "inputs": [_inputs(kind, count) for kind, count in report.readings.items()],
        "results": [_result(result) for result in report.results],
        "examine_ms": report.examine_ms,
        "problems": list(report.problems),
    }


def _inputs(kind: InputKind, count: int) -> dict[str, Any]:
    return {**kind._asdict(), "response": asdict(kind.response), "count": count}


def _result(result: Result) -> dict[str, Any]:
    trial, curve = result.trial, result.verification
    return {
        "name": trial.name,
        "condition": trial.condition,
        "train": list(trial.protocol.train),
        "test": list(trial.protocol.test),
        "settings": {field.name: _plain(getattr(trial.settings, field.name)) for field in fields(trial.settings)},
        "method_options": _plain(dict(result.method_options)),
        "published": trial.published,
        "people": result.people,
        "enrolled": list(result.enrolled),
        "rank1": _rate(result.rank1),
        "by_kind": {kind: _rate(rate) for kind, rate in result.by_kind.items()},
        "cmc": result.cmc.tolist(),
        "open_set": result.open_set and _open_set(result.open_set),
        "verification": curve and {"eer": curve.eer, "fmr": curve.fmr.tolist(), "fnmr": curve.fnmr.tolist()},
        "confusions": [asdict(confusion) for confusion in result.confusions],
        "search_ms": result.search_ms,
    }


def _plain(value: object) -> Any:
    """A user's method may take any object as an option."""
    text = json.dumps(value, default=lambda other: sorted(other) if isinstance(other, frozenset) else repr(other))
    return json.loads(text, parse_constant=str)


def _open_set(open_set: OpenSet) -> dict[str, Any]:
    return {
        **_errors(open_set.everyone),
        "darkest": open_set.darkest and _errors(open_set.darkest),
        "lightest": open_set.lightest and _errors(open_set.lightest),
        "det": {"fpir": open_set.det.fpir.tolist(), "fnir": open_set.det.fnir.tolist()},
    }


def _errors(errors: Errors) -> dict[str, Any]:
    return {"fpir": _rate(errors.fpir), "fnir": _rate(errors.fnir)}


def _rate(rate: Rate) -> dict[str, float]:
    return {"value": rate.value, **asdict(rate)}
