import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from insemb.errors import InsembError
from insemb.sources.tabular import read_table

CLEAN = 'id,note,loss\n1,"hail, roof",1200.5\n2,fire,30\n3,flood,0\n'
reused = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return write_and_read


def assert_clean(table):
    assert table.texts("note") == ["hail, roof", "fire", "flood"]
    assert table.numbers("loss").tolist() == [1200.5, 30, 0]


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CLEAN, None),
        (CLEAN.replace("\n", "\r").strip(), None),
        (CLEAN.encode("utf-16"), None),
        *((pack(CLEAN.encode()), None) for pack in (gzip.compress, bz2.compress, lzma.compress)),
        ("sep=;\nID;Note ;LOSS;\n1;hail, roof;1.200,5;\n2;fire;30;\n3;flood;0;\n;;;\n", None),
        ('id, note, loss\n1, "hail, roof", 1200.5\n2, fire, 30\n3, flood, 0\n', None),
        (CLEAN.replace("id,", ","), None),
        ("Claims, 2024\n\n" + CLEAN, "1 row above"),
        ("Claims\n" + CLEAN, "1 row above"),
        ("Made by,Claims\nYear,2024\n\n" + CLEAN, "2 rows above"),
        ("Claim,,Amount\n" + CLEAN, "1 row above"),
        (CLEAN.replace("loss\n", "loss\n,,(EUR)\n"), "line 2, a row of units"),
        (CLEAN.replace("30\n", "30\n \n"), "empty line 4"),
        (CLEAN + "Total,,1230.5\n", "line 5, a row of totals"),
        (CLEAN + ",,1230.5\n", "line 5, a row of totals"),
        (CLEAN + ",Total losses,1230.5\n\nSource: claims\n", "line 7, a footnote"),
        (CLEAN.replace('"', ""), "recovered line 2"),
    ],
)
def test_files_as_people_save_them(read, content, note):
    table = read(content)
    assert_clean(table)
    assert note in " ".join(table.notes) if note else not table.notes


@pytest.mark.parametrize(
    "text",
    [
        "id,extent,loss\n1,Partial,5\n2,Partial,6\n3,Total,90\n",
        "note,loss\nfire,5\nhail,6\nTotal loss of a barn,90\n",
        "note,loss\nfire,1\nhail,2\nflood,3\n",
        "note,loss\nfire,\nhail,\nSource: a leak,\n",
        "note,peril\nsmoke,fire\n\nroof,hail\ncellar,flood\n",
    ],
)
def test_rows_that_only_look_like_margins_stay(read, text):
    assert len(read(text)) == 3


@pytest.mark.parametrize(
    "cells", [["hail, roof", "fire, barn", "flood"], ["12,5", "3,25"], ["fire"], ["a; b", "c", "d"]]
)
def test_one_column(read, cells):
    assert read("\n".join(["x", *cells])).texts("x") == cells


@reused
@given(st.lists(st.text('ab ,;"\né', min_size=1).map("x{}y".format), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read(read, notes, separator):
    text = io.StringIO()
    rows = [["id", "note", "loss"], *([row, note, 2 * row] for row, note in enumerate(notes))]
    csv.writer(text, delimiter=separator).writerows(rows)
    table = read(text.getvalue())
    assert (table.texts("note"), table.notes) == (notes, [])
    assert table.where(len(notes) - 1).endswith(f"line {1 + len(notes) + ''.join(notes[:-1]).count(chr(10))}")


@reused
@given(st.text('a1 ,;"\n\r\t', max_size=60))
def test_any_text_gives_a_table_or_a_message(read, text):
    try:
        table = read(text)
    except InsembError as error:
        assert "t.csv" in str(error)
    else:
        assert all(table.kind(name) and len(table.categories(name)) == len(table) for name in table.columns)


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ('4,"12" of snow",7', '12" of snow'),
        ('4,"Colden 9", Erie 8"",7', 'Colden 9", Erie 8"'),
        ('4,"rain 2"\nthen 3" more",7', 'rain 2"\nthen 3" more'),
        ('4,a 3" pipe,7', 'a 3" pipe'),
        ('4,"never closed,7', '"never closed'),
        ("4,two\nlines,7", "two\nlines"),
    ],
)
def test_ragged_rows_are_recovered(read, row, note):
    table = read(f'{CLEAN}{row}\n5,"wind",8\n')
    assert (table.texts("note")[3:], table.numbers("loss")[3:].tolist()) == ([note, "wind"], [7, 8])


@pytest.mark.parametrize("row", ["4,wind,1,200", "4,wind,7,9,x", "wind,7"])
def test_a_ragged_row_in_doubt_is_named(read, row):
    with pytest.raises(InsembError, match=r"t.csv, line 5 has \d cells, and the header has 3"):
        read(f"{CLEAN}{row}\n5,wind,8\n")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        ("id,loss\n", "t.csv", "no rows"),
        ("a\né".encode("cp1252"), "t.csv", "--encoding"),
        (CLEAN, "t.xlsx", "workbook"),
        (CLEAN, "t.parquet", "Parquet"),
    ],
)
def test_unreadable_files(read, content, name, message):
    with pytest.raises(InsembError, match=message):
        read(content, name)


def test_names(read):
    table = read("Loss Amount,x,X,x\n1,2,3,4\n")
    assert (table.find("loss_amount"), table.has("loss"), table.numbers("X")) == ("Loss Amount", False, [3])
    assert table.columns[-1] == "x (2)"
    with pytest.raises(InsembError, match="Did you mean: Loss Amount"):
        table.find("loss")


def test_a_workbook_with_a_cover_and_mixed_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Claims")
    for row in ["Claims"], [], ["id", "note", "loss"], [1, "hail, roof", "1.200,5"], [2, "fire", 30], [3, "flood", 0]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_clean(table := read_table(tmp_path / "t.xlsx"))
    assert table.where(1).endswith("line 5")


def test_stacked_files_keep_their_own_conventions(tmp_path):
    (tmp_path / "b").mkdir()
    paths = [tmp_path / "a.csv", tmp_path / "b" / "b.csv"]
    paths[0].write_text("loss,fee,note\n1.5,$1,x\n1.234,$2,y\n")
    paths[1].write_text("FEE;Loss\n€3;1.234\n€4;2,5\n", "utf-8")
    table = read_table(paths)
    assert table.numbers("loss").tolist() == [1.5, 1.234, 1234, 2.5]
    assert (table.texts("note"), table.cells.shape) == (["x", "y", "", ""], (4, 3))
    assert (table.where(3), table.folder(3)) == (f"{paths[1]}, line 3", tmp_path / "b")
    assert read_table(paths[1]).currency("fee") == "EUR"
    with pytest.raises(InsembError, match=r"USD in .*a.csv and EUR"):
        table.numbers("fee")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_written_tables_come_back(read, tmp_path, name):
    table = read("zip;note;loss;Prediction\n01234;=1+1;-1.200,5;a\n56789;-x;1.234;b\n")
    table.write(tmp_path / name, pd.DataFrame({"prediction": [-1.5, np.nan]}, index=[7, 3]))
    again = read_table(tmp_path / name)
    assert again.columns == ["zip", "note", "loss", "Prediction_input", "prediction"]
    assert (again.texts("zip"), again.texts("note")) == (["01234", "56789"], ["=1+1", "-x"])
    assert (again.numbers("loss").tolist(), again.numbers("prediction")[0]) == ([-1200.5, 1234], -1.5)


def test_written_text_is_no_formula_and_numbers_are_numbers(read, tmp_path):
    table = read("=name,loss\n=1+1,-5\n-1+cmd,7\n")
    for name in "out.csv", "out.xlsx":
        table.write(tmp_path / name)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(tmp_path / "out.csv").to_dict("list") == {"'=name": ["'=1+1", "'-1+cmd"], "loss": [-5, 7]}
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), (-5, "n")]


def test_a_cell_too_long_for_a_sheet_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(InsembError, match="32,767"):
        read_table(pd.DataFrame({"note": ["x" * 40_000]})).write(tmp_path / "out.xlsx")
    assert (tmp_path / "out.xlsx").read_text() == "earlier"
