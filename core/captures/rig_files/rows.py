"""Text files with three numbers a row, as people type them and spreadsheets save them."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.files.reading import read_text
from trilume.core.errors import InputError

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Spaces and semicolons are tried first, since between those a comma is a decimal mark.
_FIELDS = (re.compile(r"[^\s;|]+"), re.compile(r'"[^"]*"|[^\s;,]+'))
# A spreadsheet's accounting format writes a negative number so.
_IN_BRACKETS = re.compile(r"\(\s*\d+([.,]\d*)?\s*\)")
_PADDING = " \t\xa0;,|"
_WRAPPING = "\"'[](),"


class TextLine(NamedTuple):
    """A line that holds something; `number` counts from 1, as an editor does."""

    number: int
    text: str


class Row(NamedTuple):
    """The three numbers that end a line, as they were written, and the text before them."""

    line: int
    label: str
    numbers: tuple[str, ...]


def read_lines(path: Path) -> list[TextLine]:
    """The lines of a file, less blank ones and `#` comments."""
    lines = (
        TextLine(number, text.strip().strip(_PADDING)) for number, text in enumerate(read_text(path).splitlines(), 1)
    )
    return [line for line in lines if line.text.strip(_PADDING + '"\x1a') and not line.text.startswith("#")]


def row_of(line: TextLine) -> Row | None:
    """None where the line does not end in three numbers, with or without a comment after them."""
    for text in (line.text.partition("#")[0], line.text):
        for field in _FIELDS:
            last = list(field.finditer(text.rstrip("]) \t")))[-3:]
            numbers = tuple(found[0].strip(_WRAPPING).replace("\u2212", "-") for found in last)
            # A leading comma was stripped as a separator, which would turn ",5" into 5.
            if len(last) == 3 and all(map(_NUMBER.fullmatch, numbers)) and not any(f[0][0] == "," for f in last):
                if _IN_BRACKETS.search(line.text[last[0].start() :].partition("#")[0]):
                    return None
                return Row(line.number, text[: last[0].start()].strip().strip(_PADDING + "[("), numbers)
    return None


def values_of(rows: list[Row], path: Path) -> Array:
    """The rows' numbers as an (n, 3) array."""
    with_comma = [(row.line, number) for row in rows for number in row.numbers if "," in number]
    if with_comma and all(_MAYBE_THOUSANDS.fullmatch(number) for _, number in with_comma):
        line, number = with_comma[0]
        readings = f"{number.replace(',', '')} or {number.replace(',', '.')}"
        raise InputError(f"{path}: line {line}: {number} could be {readings}; write it as one of those")
    values = [[float(number.replace(",", ".")) for number in row.numbers] for row in rows]
    for row, triple in zip(rows, values, strict=True):
        if not math.hypot(*triple) < 1e12:
            raise InputError(f"{path}: line {row.line}: a number is too large")
    return np.array(values).reshape(-1, 3)


def read_table(path: Path) -> Array:
    """A file of three numbers a row as an (n, 3) array. Headings above the rows are passed over."""
    rows: list[Row] = []
    for line in read_lines(path):
        row = row_of(line)
        if row and not row.label:
            rows.append(row)
        elif rows or row or _NUMBER.match(line.text.lstrip(_WRAPPING)):
            raise InputError(f"{path}: line {line.number}: expected three numbers, found {line.text[:60]!r}")
        elif sorted(axes := re.sub(r"mm|[\W_]", "", line.text.lower())) == [*"xyz"] != [*axes]:
            raise InputError(f"{path}: line {line.number}: put the columns in the order x, y, z")
    return values_of(rows, path)
