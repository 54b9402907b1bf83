"""A report as tables of text, each a header and its rows. Rates are in percent."""

from trilume.core.evaluation.metrics import Rate
from trilume.core.evaluation.report import Errors, Report, Result

Table = list[list[str]]

QUOTED_FPIR = 0.01
"""Where the DET curve is read off to compare methods whatever their thresholds."""
_NONE = "-"


def summary_table(report: Report) -> Table:
    """One row per trial, without the columns that none of them fills."""
    header = ["Trial", "People", "Probes", "Rank-1 %", "95% interval", "Strangers accepted %", "Members missed %"]
    rows = [[*header, f"Missed at {QUOTED_FPIR:.0%} accepted", "Search ms"], *map(_summary, report.results)]
    filled = [column for column in zip(*rows, strict=True) if set(column[1:]) != {_NONE}]
    return [list(row) for row in zip(*filled, strict=True)]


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


def _summary(result: Result) -> list[str]:
    rank1, open_set = result.rank1, result.open_set
    errors = [_NONE] * 3
    if open_set:
        rates = open_set.everyone.fpir.value, open_set.everyone.fnir.value, open_set.det.fnir_at(QUOTED_FPIR)
        errors = [_percent(share) for share in rates]
    return [
        result.trial.label,
        str(result.people),
        str(rank1.total),
        _percent(rank1.value),
        f"{_percent(rank1.low)}-{_percent(rank1.high)}",
        *errors,
        f"{result.search_ms:.1f}",
    ]


def _counts(errors: Errors) -> list[str]:
    return [_count(errors.fpir), _count(errors.fnir)]


def _count(rate: Rate) -> str:
    return f"{rate.count}/{rate.total} ({_percent(rate.value)}%)"


def _percent(share: float, decimals: int = 1) -> str:
    return f"{100 * share:.{decimals}f}"
