"""Reading a list of members from a CSV file, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from trilume.core.captures.files.reading import read_bytes
from trilume.core.errors import InputError
from trilume.core.gallery.records import Membership
from trilume.core.text import clean_name, clean_note, normal_name
from trilume.core.workflows.members.dates import AmbiguousDatesError, DateOrder, day_in, order_of

MAX_SHEET_BYTES = 50_000_000
MAX_SHEET_ROWS = 200_000
_TITLE_ROWS = 30
_PROBLEMS_SHOWN = 20
_HEADINGS = {
    "number": "number no nr # membernumber memberno membernr member# memberid membershipnumber membershipno",
    "name": "name fullname membername",
    "first name": "firstname givenname forename",
    "last name": "lastname familyname surname",
    "ends": "ends end enddate endson lastday expires expiry expirydate expirationdate validuntil membershipends",
    "suspended": "suspended",
    "consent": "consent",
    "photo": "photo picture photofile",
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings.split()}
_YES = {"yes", "y", "true", "1", "x", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero"}
_NO = {"no", "n", "false", "0", "nein", "falsch", "non", "faux", "falso"}
_SUSPENDED = dict.fromkeys([*_YES, "suspended"], True) | dict.fromkeys([*_NO, "active"], False)
# A note that may be a refusal counts as one. In "form no. 7" and "no objection", "no" is none.
_REFUSAL = re.compile(
    r"\bno\b(?!\W*\d| objection)|^no\W+\d+\W+\w|n['\u2019]t\b|[✗✘❌]"
    r"|\b(not|none|never|without|nein|non|objects|objected|denied|pending|awaiting|unsigned|opt\w*.out)\b"
    r"|\b(declin|refus|reject|withdr[ae]w|revok|retract|cancel)"
)
_NO_END = {"never", "none", "no end"}
_EMPTY = {"", "-", "\u2013", "\u2014", "n/a"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)")


class EncodingError(InputError):
    """A sheet is not text in the encoding that it was read in. An interface can add how to name another."""


class SheetError(InputError):
    """Some rows cannot be used, so none is."""

    def __init__(self, path: Path, problems: Sequence[str]) -> None:
        rest = f"; and {len(problems) - 1:,} more" * (len(problems) > 1)
        super().__init__(f"{path}: {problems[0]}{rest}. Nothing was changed")
        self.problems = problems[:_PROBLEMS_SHOWN]


@dataclass(frozen=True)
class Entry:
    """One row. None stands for an empty cell or a missing column, which changes nothing."""

    line: int
    number: str | None = None
    name: str | None = None
    ends: date | None = None
    endless: bool = False
    """The end date is to be taken away."""
    suspended: bool | None = None
    consent: str = ""
    objects: bool = False
    """Their consent is refused, withdrawn or still to come, so no photo of them is enrolled."""
    photo: str | None = None


@dataclass(frozen=True)
class Sheet:
    """A list of members."""

    path: Path
    entries: Sequence[Entry]
    columns: Sequence[str]
    unread: Sequence[str]
    """The headings of its other columns."""


def read_sheet(path: Path | str, dates: DateOrder | None = None, encoding: str = "utf-8-sig") -> Sheet:
    """The rows under the header. Raises `SheetError`, `EncodingError`, `AmbiguousDatesError` or `InputError`."""
    path = Path(path)
    text = _text_of(path, encoding)
    try:
        header, rows = _table_in(text)
        columns = _columns_of(header)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    places = {column: place for place, column in enumerate(columns) if column}
    order = dates or order_of(row[places["ends"]] for _, row in rows if len(row) > places.get("ends", len(row)))
    entries, problems = [], []
    for line, row in rows:
        cells = {column: row[place] for column, place in places.items() if place < len(row) and row[place]}
        if not cells or row == header:
            continue
        try:
            if any(row[len(header) :]):
                raise InputError("has more cells than the header; put quotation marks round text that holds a comma")
            entries.append(_entry(line, cells, order))
        except AmbiguousDatesError as error:
            raise AmbiguousDatesError(f"{path}: line {line}: {error}") from error
        except InputError as error:
            problems.append(f"line {line}: {error}")
    if problems:
        raise SheetError(path, problems)
    unread = [heading for heading, column in zip(header, columns, strict=True) if heading and not column]
    return Sheet(path, entries, list(places), unread)


def _text_of(path: Path, encoding: str) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: is a workbook; save the sheet as CSV UTF-8")
    try:
        return read_bytes(path, MAX_SHEET_BYTES).decode(encoding)
    except LookupError as error:
        raise InputError(f"there is no text encoding called {encoding}") from error
    except UnicodeError as error:
        name = encoding.removesuffix("-sig").upper()
        raise EncodingError(f"{path}: is not {name} text; save it as CSV UTF-8, or name its encoding") from error


def _table_in(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and each later row with its line. The header is the row that names most columns, under any title."""
    known, line, delimiter = 0, 0, ","
    for number, content in enumerate(islice(io.StringIO(text, newline=""), _TITLE_ROWS), 1):
        for each in ",;\t|":
            columns = {_column(cell) for cell in content.split(each)} - {None}
            if len(columns) > known and columns & {"number", "name", "last name"}:
                known, line, delimiter = len(columns), number, each
    if not known:
        raise InputError("has no header row with a column called number or name")
    rows = list(islice(_rows(text, delimiter, line), MAX_SHEET_ROWS + 2))
    if len(rows) > MAX_SHEET_ROWS + 1:
        raise InputError(f"has more rows than the limit of {MAX_SHEET_ROWS:,}")
    return rows[0][1], rows[1:]


def _rows(text: str, delimiter: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    lines = islice(io.StringIO(text, newline=""), first_line - 1, None)
    # Strict, or a quotation mark that is never closed would swallow every later member.
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), first_line
    try:
        for row in reader:
            if any(cells := list(map(normal_name, row))):
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line}: a quotation mark is out of place, or a cell is far too long") from error


def _column(heading: str) -> str | None:
    return _COLUMNS.get(_letters(heading))


def _letters(heading: str) -> str:
    return re.sub(r"\(.*\)|[^\w#]|_", "", heading[:100].casefold())


def _columns_of(header: Sequence[str]) -> list[str | None]:
    columns = list(map(_column, header))
    for heading, column in zip(header, columns, strict=True):
        if column and columns.count(column) > 1:
            raise InputError(f"two columns give the {column}; delete or rename '{heading}' or the other")
        # Passing over such a column would let in people whom it bars.
        barring = [each for each, meant in _COLUMNS.items() if meant in ("ends", "suspended") and meant not in columns]
        if not column and (close := get_close_matches(_letters(heading), barring, 1, 0.8)):
            meant = _COLUMNS[close[0]]
            raise InputError(f"the column '{heading}' may mean {meant}; call it that, or something quite different")
    if "name" in columns and len({"first name", "last name"}.intersection(columns)) == 1:
        raise InputError("it is unclear what the name column holds; call the two first name and last name")
    return columns


def _entry(line: int, cells: dict[str, str], order: DateOrder | None) -> Entry:
    for column, cell in cells.items():
        if _SPREADSHEET_ERROR.fullmatch(cell):
            raise InputError(f"the {column} is {cell}, which is the spreadsheet's own error")
    cells = {column: cell for column, cell in cells.items() if cell.casefold() not in _EMPTY}
    name = cells.get("name") or " ".join(filter(None, [cells.get("first name"), cells.get("last name")]))
    number, ends, consent = _number(cells.get("number", "")), cells.get("ends", ""), cells.get("consent", "")
    if not (name or number):
        raise InputError("has neither a number nor a name")
    suspended = cells.get("suspended", "").casefold()
    if suspended and suspended not in _SUSPENDED:
        raise InputError(f"suspended is '{cells['suspended']}'; write yes or no")
    endless = ends.casefold() in _NO_END
    objects = consent.casefold() in _NO or bool(_REFUSAL.search(consent.casefold()))
    return Entry(
        line,
        number,
        clean_name(" ".join(name.split())) if name else None,
        day_in(ends, order) if ends and not endless else None,
        endless,
        _SUSPENDED.get(suspended),
        "" if objects else clean_note(consent),
        objects,
        cells.get("photo"),
    )


def _number(cell: str) -> str | None:
    """Without the ways of keeping leading zeros, `="007"` and `'007`, and without the format of a column of numbers."""
    cell = unicodedata.normalize("NFKC", cell)
    if scientific := re.fullmatch(r"(\d)(?:[.,](\d+))?E\+(\d\d)", cell, re.IGNORECASE):
        if len(digits := scientific[1] + (scientific[2] or "")) != int(scientific[3]) + 1:
            raise InputError(f"the number {cell} has lost digits; format that column as text, and save it again")
        return digits
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", cell):
        return cell.replace(",", "")
    wrapped = re.fullmatch(r'="(.*)"|\'(.+)|(\d+)[.,]00?', cell)
    return Membership(next(filter(None, wrapped.groups()), "") if wrapped else cell).number
