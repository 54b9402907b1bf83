"""A report as tables of text, each a header and its rows. Rates are in percent."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trilume.core.evaluation.metrics import Rate
from trilume.core.evaluation.report import Errors, Report, Result

Table = list[list[str]]

QUOTED_FPIR = 0.01
"""Where the DET curve is read off to compare methods whatever their thresholds."""
QUOTED_FMRS = 0.01, 0.001
_NONE = "-"
_FEW_KINDS = 20
_OPEN_SET = "Strangers accepted %", "Members missed %", f"Missed at {QUOTED_FPIR:.0%} accepted"


def summary_table(report: Report) -> Table:
    """One row per trial, without the columns that none of them fills."""
    return _chosen(report, ["People", "Probes", "Rank-1 %", "95% interval", *_OPEN_SET, "EER %", "Search ms"])


def ranking_table(report: Report) -> Table:
    """The closed-set part of the summary."""
    return _chosen(report, ["People", "Probes", "Rank-1 %", "95% interval", "Search ms"])


def open_set_table(report: Report) -> Table:
    """Its open-set part, for the trials that have one."""
    return _chosen(replace(report, results=tuple(each for each in report.results if each.open_set)), _OPEN_SET)


def verification_table(report: Report) -> Table:
    """The errors of one-to-one comparisons."""
    rows = [
        [result.trial.label, _percent(curve.eer, 2), *(_percent(curve.fnmr_at(fmr), 2) for fmr in QUOTED_FMRS)]
        for result in report.results
        if (curve := result.verification)
    ]
    return [["Trial", "EER %", *(f"FNMR % at FMR {100 * fmr:g}%" for fmr in QUOTED_FMRS)], *rows]


def published_table(report: Report) -> Table:
    """`grid_table` with one number in a cell, for a spreadsheet or a plot."""
    rows = [
        [
            *(result.trial.name, result.trial.condition),
            *(_percent(share) for share in (result.rank1.value, result.rank1.low, result.rank1.high)),
            "" if result.trial.published is None else _percent(result.trial.published),
        ]
        for result in report.results
    ]
    return [["Trial", "Condition", "Measured %", "Low %", "High %", "Published %"], *rows]


def kind_table(report: Report) -> Table:
    """Rank-1 for each kind of probe, but for trials whose probes nearly all have names of their own."""
    rows = [
        [result.trial.label, kind, str(rate.count), str(rate.total), _percent(rate.value), _interval(rate)]
        for result in report.results
        if len(result.by_kind) <= max(len(result.probes) / 2, _FEW_KINDS)
        for kind, rate in result.by_kind.items()
    ]
    return [["Trial", "Kind of probe", "Right", "Probes", "Rank-1 %", "95% interval"], *rows]


def probe_table(*results: Result, digits: int = 9) -> Table:
    """One row for each probe of each trial, with scores to so many significant digits."""
    header = ["Trial", "Person", "Probe", "Rank", "First", "Own score", "Best other score"]
    rows = [
        [
            *(result.trial.label, probe.item.person, probe.item.name, str(probe.rank or ""), probe.first or ""),
            *("" if score is None else f"{score:.{digits}g}" for score in (probe.own_score, probe.best_other_score)),
            *({None: "", True: "yes", False: "no"}[answer] for answer in (probe.named, probe.accepted)),
            probe.reason or "",
        ]
        for result in results
        for probe in result.probes
    ]
    return [[*header, "Named as member", "Named as stranger", "Remark"], *rows]


def score_rows(result: Result) -> Iterator[list[str]]:
    """The score matrix: a row for each probe and a column for each person. A pair that was not compared is empty."""
    yield ["Person", "Probe", *result.enrolled]
    for probe, scores in zip(result.probes, result.scores, strict=True):
        yield [probe.item.person, probe.item.name, *("" if math.isnan(s) else f"{s:.9g}" for s in scores.tolist())]


def grid_table(report: Report) -> Table:
    """Rank-1 by name and condition, with the published rate in brackets where there is one."""
    cells: dict[str, dict[str, str]] = {}
    for result in report.results:
        trial = result.trial
        published = "" if trial.published is None else f" ({_percent(trial.published)})"
        cells.setdefault(trial.name, {})[trial.condition] = _percent(result.rank1.value) + published
    conditions = list(dict.fromkeys(result.trial.condition for result in report.results))
    rows = [[name, *(row.get(condition, _NONE) for condition in conditions)] for name, row in cells.items()]
    return [["Rank-1 % (published)", *conditions], *rows]


def albedo_table(report: Report) -> Table:
    """The open-set errors of the darkest and the lightest third of people, as counts: the groups are small."""
    rows = [
        [result.trial.label, *_counts(result.open_set.darkest), *_counts(result.open_set.lightest)]
        for result in report.results
        if result.open_set and result.open_set.darkest and result.open_set.lightest
    ]
    return [["Trial", "Darkest: accepted", "Darkest: missed", "Lightest: accepted", "Lightest: missed"], *rows]


def confusion_table(report: Report, most: int | None = None) -> Table:
    """Who was taken for whom, up to `most` rows for each trial."""
    rows = [
        [result.trial.label, confusion.person, confusion.taken_for or "(no candidate)", ", ".join(confusion.probes)]
        for result in report.results
        for confusion in result.confusions[:most]
    ]
    return [["Trial", "Person", "Taken for", "Probes"], *rows]


def cmc_table(report: Report) -> Table:
    """The points of each CMC curve."""
    rows = [
        [result.trial.label, str(rank), _percent(share, 3)]
        for result in report.results
        for rank, share in enumerate(result.cmc, 1)
    ]
    return [["Trial", "Rank", "Identified %"], *rows]


def det_table(report: Report) -> Table:
    """The points of each DET curve."""
    rows = [
        [result.trial.label, _percent(fpir, 3), _percent(fnir, 3)]
        for result in report.results
        if result.open_set
        for fpir, fnir in zip(result.open_set.det.fpir, result.open_set.det.fnir, strict=True)
    ]
    return [["Trial", "Strangers accepted %", "Members missed %"], *rows]


def roc_table(report: Report) -> Table:
    """The corners of each verification curve."""
    rows = [
        [result.trial.label, _percent(fmr, 5), _percent(fnmr, 3)]
        for result in report.results
        if result.verification
        for fmr, fnmr in zip(result.verification.fmr, result.verification.fnmr, strict=True)
    ]
    return [["Trial", "FMR %", "FNMR %"], *rows]


def _chosen(report: Report, columns: Sequence[str]) -> Table:
    rows = [{"Trial": result.trial.label} | _summary(result) for result in report.results]
    header = ["Trial", *(column for column in columns if any(column in row for row in rows))]
    return [header, *([row.get(column, _NONE) for column in header] for row in rows)]


def _interval(rate: Rate) -> str:
    return f"{_percent(rate.low)}-{_percent(rate.high)}"


def _summary(result: Result) -> dict[str, str]:
    rank1, open_set = result.rank1, result.open_set
    cells = {"People": str(result.people), "Probes": str(rank1.total), "Search ms": f"{result.search_ms:.1f}"}
    cells |= {"Rank-1 %": _percent(rank1.value), "95% interval": _interval(rank1)}
    if open_set:
        rates = open_set.everyone.fpir.value, open_set.everyone.fnir.value, open_set.det.fnir_at(QUOTED_FPIR)
        cells |= zip(_OPEN_SET, map(_percent, rates), strict=True)
    return cells | ({"EER %": _percent(result.verification.eer, 2)} if result.verification else {})


def _counts(errors: Errors) -> list[str]:
    return [_count(errors.fpir), _count(errors.fnir)]


def _count(rate: Rate) -> str:
    return f"{rate.count}/{rate.total} ({_percent(rate.value)}%)"


def _percent(share: float, decimals: int = 1) -> str:
    return f"{100 * share:.{decimals}f}"
