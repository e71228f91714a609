import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.analysis.notes import Note, Notes
from navlens.analysis.table import to_csv
from navlens.recordings.errors import NavLensError


def cells(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_notes_persist_for_their_run_alone_and_outside_it(tmp_path):
    Notes(tmp_path).set("7", [" door ", "", "door", "दरवाज़ा"], "Turns early.\n")
    assert Notes(tmp_path / "x" / "..").all() == {"7": Note(("door", "दरवाज़ा"), "Turns early.")}
    assert Notes(tmp_path / "other").all() == {} and not list(tmp_path.iterdir())
    Notes(tmp_path).set("7", [], "")
    assert Notes(tmp_path).all() == {}


def test_writers_at_once_lose_no_note(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Notes(tmp_path).set(str(n), [], "seen"), range(12)))
    assert len(Notes(tmp_path).all()) == 12


@pytest.mark.parametrize(
    ("content", "message"), [('{"format_v', "damaged"), ('{"format_version": 2}', "newer")]
)
def test_notes_that_cannot_be_read_are_never_written_over(tmp_path, content, message):
    notes = Notes(tmp_path)
    notes.set("1", [], "first")
    notes.file.write_text(content)
    with pytest.raises(NavLensError, match=message):
        notes.set("2", [], "second")
    assert notes.file.read_text() == content


@given(st.text('=+-@＝\t\r\n ",;aद', max_size=6))
def test_text_stays_in_its_cell_and_never_begins_a_formula(text):
    header, (cell, number) = cells(to_csv([{"note": text, "change": -1.5}]))
    assert (header, number) == (["note", "change"], "-1.5") and cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(tuple("=+-@＝")) and not cell.startswith(("\t", "\r"))
    assert cell == text or not text.startswith("a")
