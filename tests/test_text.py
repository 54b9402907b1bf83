import csv
import unicodedata
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trilume.core.errors import InputError
from trilume.core.text import clean_name, csv_cell, file_name, terminal_text, write_csv


@pytest.mark.parametrize("typed", ["Zoë", "Zoe\u0308", "  Zoë\t", "\xa0Zoë\u3000", "\ufeffZoë\u200b\n"])
def test_spellings_of_one_name_are_stored_alike(typed):
    assert clean_name(typed) == "Zoë"


@pytest.mark.parametrize("name", ["<b>", "=1+1", "../x", "CON", "李 小龙", "O'Neil; --", "علی\u200cمحمد"])
def test_any_other_name_is_kept_as_typed(name):
    assert clean_name(name) == name


@pytest.mark.parametrize("name", ["", " \u200b", "a\nb", "a\x1b[2J", "a\udcff", "a" * 201])
def test_what_cannot_be_a_name_is_refused_in_one_printable_line(name):
    with pytest.raises(InputError) as refusal:
        clean_name(name)
    assert str(refusal.value).isprintable()


def test_terminal_text_spells_out_what_would_steer_the_terminal():
    assert terminal_text("é\x1b[2J\r\n\u202eab\udcff") == r"é\x1b[2J\r\n\u202eab\udcff"


@pytest.mark.parametrize(
    ("text", "name"),
    [("Zoë Li", "Zoë Li"), ("../x", "_x"), ("..", "_"), ("CON", "_CON"), ("nul.txt", "_nul.txt"), ("-rf", "_-rf")],
)
def test_file_names(text, name):
    assert file_name(text) == name


@given(st.text(max_size=300) | st.text("./\\: CONcon1\0", max_size=8))
def test_a_file_name_is_always_one_plain_component(text):
    name = file_name(text)
    assert PureWindowsPath(name).parts == (name,)
    assert name[0] != "." and name[-1] not in ". " and len(name.encode()) < 128
    assert name.upper() != "CON"
    assert not any(unicodedata.category(letter) == "Cc" for letter in name)


@pytest.mark.parametrize(
    ("value", "cell"),
    [("=1+1", "'=1+1"), ("@SUM(A1)", "'@SUM(A1)"), (" -2+3", "' -2+3"), ("a;=1", "a;'=1"), ("\t=1", "\t'=1")],
)
def test_formulas_become_text(value, cell):
    assert csv_cell(value) == cell


def test_csv_keeps_names_and_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", [('Li, "Zoë"', -0.5, "-0.25", None, "Anne-Marie")])
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [['Li, "Zoë"', "-0.5", "-0.25", "", "Anne-Marie"]]
