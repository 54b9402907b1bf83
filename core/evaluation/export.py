"""A report as JSON, CSV and pictures."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trilume.core.captures.files.writing import write_atomically
from trilume.core.evaluation import tables
from trilume.core.evaluation.metrics import Rate
from trilume.core.evaluation.report import Errors, OpenSet, Report, Result
from trilume.core.text import write_csv


def export_report(report: Report, folder: Path | str) -> None:
    """Write `report.json`, a CSV file for each table and curve, and a PNG file for each figure."""
    from trilume.core.evaluation.plots import figures  # Matplotlib is slow to import.

    folder = Path(folder)
    write_atomically(folder / "report.json", json.dumps(report_as_json(report), indent=1).encode())
    for name, table in [
        ("summary", tables.summary_table(report)),
        ("albedo", tables.albedo_table(report)),
        ("confusions", tables.confusion_table(report)),
        ("cmc", tables.cmc_table(report)),
        ("det", tables.det_table(report)),
    ]:
        write_csv(folder / f"{name}.csv", table)
    for name, figure in figures(report):
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=130)
        write_atomically(folder / f"{name}.png", picture.getvalue())


def report_as_json(report: Report) -> dict[str, Any]:
    """Everything but the pictures, in plain values. Rates run from 0 to 1."""
    return {
        "results": [_result(result) for result in report.results],
        "examine_ms": report.examine_ms,
        "problems": list(report.problems),
    }


def _result(result: Result) -> dict[str, Any]:
    trial = result.trial
    return {
        "name": trial.name,
        "condition": trial.condition,
        "train": list(trial.protocol.train),
        "test": list(trial.protocol.test),
        "settings": {**asdict(trial.settings), "without": sorted(trial.settings.without)},
        "published": trial.published,
        "people": result.people,
        "rank1": _rate(result.rank1),
        "cmc": result.cmc.tolist(),
        "open_set": result.open_set and _open_set(result.open_set),
        "confusions": [asdict(confusion) for confusion in result.confusions],
        "search_ms": result.search_ms,
    }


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
