"""Time Trilume and each baseline in turn, and print ratios and peak memory. Exits 1 if a target is missed."""

import argparse
import os
import platform
import sys
from importlib import import_module

from harness import Row, UnavailableError, apart

BENCHMARKS = [
    "naming",
    "capture",
    "batch",
    "crowds",
    "upgrade",
    "startup",
    "normals",
    "integration",
    "megapixels",
    "reconstructing",
    "gallery",
    "members",
    "features",
    "window",
]
# Too long for every run.
ON_REQUEST = ["accuracy", "strangers", "occasional", "scanning"]
_COLUMNS = "{:<58} {:>13} {:>13} {:>7} {:>8} {:>16}  {:<5}  {}"


def line(row: Row) -> str:
    """A row as text."""
    target = f"<= {row.at_most:g}" if row.at_most is not None else ""
    target += f">= {row.at_least:g}" if row.at_least is not None else ""
    peak = f"{row.peak_mb:.0f}" + (f" (<= {row.peak_at_most_mb:g})" if row.peak_at_most_mb else "")
    compared = ("", "") if row.baseline is None else (f"{row.baseline:.2f} {row.unit}", f"{row.figure:.2f}")
    verdict = "" if not (target or row.peak_at_most_mb) else "ok" if row.holds else "SHORT"
    return _COLUMNS.format(row.work, f"{row.ours:.2f} {row.unit}", *compared, target, peak, verdict, row.against)


def measure(name: str, quick: bool) -> bool:
    """Print one benchmark's rows as they come, and say whether all hold."""
    holds = True
    try:
        for row in import_module(name).rows(quick):
            print(line(row).rstrip(), flush=True)
            holds &= row.holds
    except UnavailableError as missing:
        print(f"{name}: skipped, {missing}", flush=True)
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"by default {', '.join(BENCHMARKS)}; also {', '.join(ON_REQUEST)}"
    )
    parser.add_argument("--quick", action="store_true", help="small inputs, to check that the benchmarks run")
    args = parser.parse_args()
    if unknown := set(args.names) - {*BENCHMARKS, *ON_REQUEST}:
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(_COLUMNS.format("Work", "Ours", "Baseline", "Ratio", "Target", "Peak MB", "", "Baseline is"), flush=True)
    results = [apart(measure, name, args.quick) for name in args.names or BENCHMARKS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
