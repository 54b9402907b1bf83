"""People's names and notes stay text wherever they go: a spreadsheet, a terminal or a file name."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from trilume.core.captures.files.writing import write_atomically
from trilume.core.errors import InputError

MAX_NAME_LENGTH = 200
MAX_NOTE_LENGTH = 10_000
_MAX_FILE_NAME_BYTES = 120
# Zero-width spaces, direction marks and byte-order marks come along when a name is pasted.
_INVISIBLE = "\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"
_BLANKS = _INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))
_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"
_REORDERING = r"\u202a-\u202e\u2066-\u2069"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell after those too.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def normal_name(name: str) -> str:
    """`name` in composed Unicode form, without outer spaces."""
    return unicodedata.normalize("NFC", name).strip(_BLANKS)


def clean_name(name: str) -> str:
    """A person's name as it is stored. Raises `InputError` for what cannot be a name."""
    name = normal_name(name)
    if not name:
        raise InputError("the name is empty")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"the name has {len(name)} characters; the limit is {MAX_NAME_LENGTH}")
    if re.search(f"[{_CONTROLS}]", name):
        raise InputError(f"the name '{terminal_text(name)}' holds a control character or bytes that are not text")
    return name


def clean_note(note: str) -> str:
    """A free note, such as that of consent, as it is stored."""
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"the note has {len(note)} characters; the limit is {MAX_NOTE_LENGTH}")
    return note.strip().encode(errors="replace").decode()


def terminal_text(text: str) -> str:
    """`text` on one line, with escapes spelt out in place of whatever would steer a terminal."""
    if text.isprintable():
        return text
    return re.sub(f"[{_CONTROLS}{_REORDERING}]", lambda found: ascii(found[0])[1:-1], text)


def file_name(text: str) -> str:
    """One visible path component that is valid on Linux, Windows and macOS. Different texts may share one."""
    name = re.sub(rf'[{_CONTROLS}{_REORDERING}<>:"/\\|?*]', "_", normal_name(text))
    name = name.encode()[:_MAX_FILE_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or name[0] in "-~" or _WINDOWS_DEVICE.match(name) else name


def csv_cell(value: object) -> str:
    """`value` as a cell that a spreadsheet shows and does not run. Numbers stay numbers."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    # The first test is the quick one, and settles nearly every cell of a long table.
    if (value[:1].isalnum() and value.isprintable() and ";" not in value) or _NUMBER.fullmatch(value):
        return value
    return _FORMULA.sub("'", value)


def write_csv(path: Path | str, rows: Iterable[Iterable[object]]) -> None:
    """Write `rows`, with the byte-order mark without which Excel garbles names that are not ASCII."""
    content = io.BytesIO()
    with io.TextIOWrapper(content, "utf-8", "backslashreplace", newline="") as text:
        text.write("\ufeff")
        csv.writer(text).writerows(map(csv_cell, row) for row in rows)
        text.flush()
        write_atomically(path, content.getvalue())
