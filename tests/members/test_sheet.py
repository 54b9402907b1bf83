"""Lists as spreadsheets save them."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trilume.core import InputError
from trilume.core.workflows import AmbiguousDatesError, read_sheet
from trilume.core.workflows.members.dates import day_in

MEANT = [("007", "Zoë King", date(2031, 12, 31), True), ("8", "Bo Li", date(2031, 2, 1), False)]


@pytest.fixture
def read(tmp_path):
    def entries(text, encoding="utf-8", **options):
        (path := tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return [(each.number, each.name, each.ends, each.suspended) for each in read_sheet(path, **options).entries]

    return entries


@pytest.mark.parametrize(
    "text",
    [
        "number,name,ends,suspended\n007,Zoë King,2031-12-31,yes\n8,Bo Li,2031-02-01,no",
        "\ufeffsep=;\r\nSuspended;NAME;Number;Ends;;\r\nWAHR;Zoë King;007;31.12.2031;;\r\n"
        ";;;;;\r\nFALSCH;Bo Li;8;1.2.31;;\r\n",
        "Members, 2031\r\rMember No.\tFull name\tEnd date\tSuspended?\r'007\t Zoe\u0308  King\t12/31/2031 12:00 AM\tx\r"
        "8.0\tBo Li\t2/1/31\t0\r",
        'No, First name, Surname, Expires, Suspended, Notes\n"=""007""", Zoë, King, 31/12/2031, TRUE, "a,\nb"\n'
        "No, First name, Surname, Expires, Suspended, Notes\n8, Bo, Li, 01/02/2031, FALSE",
        'number|name|ends|suspended\n007|Zoë King|"Wednesday, December 31, 2031"|Y\n8|Bo\xa0Li|1-Feb-31|N\n',
    ],
)
def test_every_way_of_saving_gives_the_same_members(read, text):
    assert read(text) == MEANT


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ada,7\nBo,8", "no header row"),
        ("name,Name\nAda,Ada", "two columns give the name"),
        ("name,suspnded\nAda,yes", "may mean suspended"),
        ("name,surname\nAda,King", "unclear"),
        ("number,name\n7,King, Ada", "line 2: has more cells"),
        ('number,name\n7,"Ada\n8,Bo\n', "line 2: a quotation mark"),
        ("number,name\n\n1.23457E+11,Ada", "line 3: the number 1.23457E\\+11 has lost digits"),
        ("number,name\n7,#N/A", "spreadsheet's own error"),
        ("name,suspended\nAda,maybe", "write yes or no"),
        ("name,ends\nAda,48213", "count of days"),
        ("name,ends\nAda,2031-02-30\nBo,27-12-31", "'2031-02-30' is not a date.*and 1 more"),
        ("name,ends\nAda,31/12/2031\nBo,12/31/2031", "do not settle"),
    ],
)
def test_what_is_unclear_is_named(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_the_order_of_dates_and_the_encoding_are_never_guessed(read):
    text = "name,ends\nZoë,01/02/2031"
    with pytest.raises(AmbiguousDatesError, match="line 2"):
        read(text)
    assert [read(text, dates=order)[0][2] for order in ("dmy", "mdy")] == [date(2031, 2, 1), date(2031, 1, 2)]
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(text, "cp1252")


@given(st.dates(date(1970, 1, 1), date(2068, 12, 31)))
def test_any_day_is_read_in_each_form(day):
    forms = {"dmy": ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%y", "%d-%m-%Y", "%d %B %Y", "%Y/%m/%d 00:00:00"]}
    forms["mdy"] = ["%m/%d/%Y", "%b %d, %Y", "%d.%m.%y", "%Y%m%d", "%Y-%m-%dT00:00:00Z"]
    assert {day_in(day.strftime(form), order) for order in forms for form in forms[order]} == {day}


def test_a_number_is_read_through_a_columns_format(read):
    cells = "1001.00", "1,001", "1.001E+03", "\uff11\uff10\uff10\uff11"
    assert {
        number for number, *_ in read("\n".join(f"{cell};x" for cell in ("number", *cells)).replace("r;x", "r;name"))
    } == {"1001"}


@pytest.mark.parametrize(
    ("notes", "objects"),
    [
        ("no|No.|FALSE|declined|Refused|withdrawn|not given|no consent|No - withdrawn 3 May|No, 3 May 2031", True),
        ("form 7, revoked|didn't sign|opted out|pending|none|✗", True),
        ("yes|active|form no. 7|No. 12|no objection|signed in November|noted by mail|given 3 May", False),
    ],
)
def test_a_refusal_in_any_words_is_not_noted_as_consent(tmp_path, notes, objects):
    notes = notes.split("|")
    (path := tmp_path / "list.csv").write_text("\n".join(["name;consent", *(f"Ada;{note}" for note in notes)]), "utf-8")
    read = [(each.objects, each.consent) for each in read_sheet(path).entries]
    assert read == [(objects, "" if objects else note) for note in notes]
