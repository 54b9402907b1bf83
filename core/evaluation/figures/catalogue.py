"""Which figures there are of a report, of one trial and of a walk-through."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from trilume.core.evaluation.figures import curves, faces, steps
from trilume.core.evaluation.figures.canvas import Chart

if TYPE_CHECKING:
    from trilume.core.evaluation.report import ProbeResult, Report, Result
    from trilume.core.evaluation.walkthrough import Walkthrough


def report_charts(report: Report) -> list[Chart]:
    """Those that the report has the data for."""
    results, sweep = report.results, report.stage_sweep
    in_grid = any(result.trial.published is not None for result in results) and not sweep
    return _charts(
        ("published", "Measured against published", curves.published, results if in_grid else ()),
        ("stages", "Rank-1 by wavelet stage", curves.stages, [r for r in results if r.trial.name in sweep]),
        ("cmc", "Identification by rank (CMC)", curves.cmc, results),
        ("det", "Search errors (DET)", curves.det, [result for result in results if result.open_set]),
        ("roc", "Verification (ROC)", curves.roc, [result for result in results if result.verification]),
        ("eigenfaces", "Mean face and eigenfaces", faces.eigenfaces, report.eigenfaces),
        ("subbands", "Subbands of the first enrolled face", faces.subbands, report.subbands),
    )


def exported_charts(report: Report) -> list[Chart]:
    """Those of the report, the scores of its first trial, and the worst misses of the first that has any to show."""
    missing = [result for result in report.results if any(probe.item in result.portraits for probe in result.probes)]
    misses = [("confusions", f"The worst misses: {each.trial.caption}", faces.confusions, each) for each in missing[:1]]
    return [*report_charts(report), score_chart(report.results[0]), *_charts(*misses)]


def score_chart(result: Result) -> Chart:
    """The score matrix of one trial."""
    return Chart("scores", f"Scores: {result.trial.caption}", lambda figure: curves.scores(figure, result))


def confusion_chart(result: Result, probe: ProbeResult) -> Chart:
    """One miss, beside its own person and the one it was taken for."""
    return Chart("confusion", probe.item.label, lambda figure: faces.confusion(figure.add_subplot(), result, probe))


def walkthrough_charts(walk: Walkthrough) -> list[Chart]:
    """The steps that the method has, in its order."""
    shapes = any(each.difference is not None for each in walk.explanations.values())
    return _charts(
        ("frames", "Frames, normals and depth" if walk.face.measured else "The photo", steps.capture, walk),
        ("wavelet-stages", "Wavelet stages", steps.stages, walk.stages and walk),
        ("eigenfaces", "Mean face and eigenfaces", faces.eigenfaces, walk.eigenfaces),
        ("feature-line", "Nearest feature line", steps.lines, walk.lines and walk),
        ("cues", "What each cue and region added", steps.contributions, walk.explanations and walk),
        ("differences", "Where the shapes differ", steps.differences, shapes and walk),
        ("candidates", "Candidates", steps.candidates, walk),
    )


def _charts(*rows: tuple[str, str, Callable[[Any, Any], None], Any]) -> list[Chart]:
    def chart(name: str, title: str, draw: Callable[[Any, Any], None], data: Any) -> Chart:
        return Chart(name, title, lambda figure: draw(figure, data))

    return [chart(*row) for row in rows if row[3]]
