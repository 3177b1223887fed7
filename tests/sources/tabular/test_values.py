from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from insemb.errors import InsembError
from insemb.sources.tabular import read_prices, read_table


def column(*cells, **options):
    return read_table(pd.DataFrame({"x": cells}), **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", " 12 ", "n/a", "", "#DIV/0!"], [1234.5, 12, np.nan, np.nan, np.nan]),
        (["1.234,5", "1.234", "12,5"], [1234.5, 1234, 12.5]),
        (["1\u202f234,5", "1'234'567", "１２"], [1234.5, 1234567, 12]),
        (["12,34,567.5"], [1234567.5]),
        (["($1,200)", "$(3)", "-$4", "$-5", "6-", "−7", "USD 8"], [-1200, -3, -4, -5, -6, -7, 8]),
        (["€ 1.234", "12 €", "15,- EUR"], [1234, 12, 15]),
        (["4.1M", ".5K", "1.55B", "10.00K", "2h", "$.5m"], [4_100_000, 500, 1.55e9, 10_000, 200, 500_000]),
        (["2,5 Mio. €"], [2.5e6]),
        (["12.5%", "1.5E+03"], [0.125, 1500]),
        (["TRUE", "no"], [1, 0]),
        ([1.234, "2,5", None, 1.25], [1.234, 2.5, np.nan, 1.25]),
        ([Decimal("1.234"), None], [1.234, np.nan]),
    ],
)
def test_numbers(cells, values):
    assert_array_equal(column(*cells).numbers("x"), values)


@settings(max_examples=60)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_in_any_locale(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert_array_equal(column(*cells).numbers("x"), np.array(cents) / 100)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "1", "about 5"], "row 3: x is 'about 5', which is no number"),
        (["1", "inf"], "row 2: x is 'inf'"),
        (["5", "1.234"], "row 2: x is '1.234', where the point may mark thousands.*--decimal"),
        (["1.5", "2.5", "3,5"], "row 3: x is '3,5', but the column is read with a decimal point"),
        (["$5", "€6"], "row 2: .* in EUR, after amounts in USD"),
        (["1,2,3"], "no number"),
        (["--5"], "no number"),
        (["5 m"], "no number"),
    ],
)
def test_numbers_that_are_refused(cells, message):
    table = column(*cells)
    assert table.kind("x")
    with pytest.raises(InsembError, match=message):
        table.numbers("x")


def test_a_cell_beyond_the_sample_is_checked():
    with pytest.raises(InsembError, match="row 5002"):
        column(*["1.5"] * 5001, "1,5", *["2.5"] * 5000).numbers("x")


def test_the_decimal_mark_comes_from_the_user_or_the_other_columns():
    assert column("1.234", decimal="comma").numbers("x") == [1234]
    assert column("1.234", decimal="point").numbers("x") == [1.234]
    assert read_table(pd.DataFrame({"x": ["1.234"], "y": ["0,5"]})).numbers("x") == [1234]


def test_numeric_columns_are_not_copied():
    frame = pd.DataFrame({"x": [1.0, np.nan], "n": pd.array([1, None], "Int64")})
    assert np.shares_memory(read_table(frame).numbers("X"), frame["x"].to_numpy())
    assert_array_equal(read_table(frame).numbers("n"), [1, np.nan])


@settings(max_examples=80)
@given(
    st.datetimes(datetime(1969, 1, 1), datetime(2049, 1, 1)),
    st.sampled_from(
        "%Y-%m-%d|%Y-%m-%dT%H:%M:%S.000Z|%d.%m.%Y %H:%M|%d/%m/%y|%m/%d/%Y %I:%M %p|%d-%b-%y %H:%M:%S|%B %d, %Y|"
        "%a, %d %b %Y %H:%M:%S GMT|%Y%m%d|%Y/%m/%d|%Y-%m|%b %Y|%Y|%Y%m%dT%H%M%SZ|%d%b%Y".split("|")
    ),
)
def test_dates_agree_with_strptime(moment, spelling):
    cells = [each.strftime(spelling) for each in (moment, datetime(2020, 1, 31))]
    assert column(*cells).dates("x").tolist() == [datetime.strptime(cell, spelling) for cell in cells]


@pytest.mark.parametrize(
    ("cell", "date"),
    [
        ("2024-01-31T01:00+05:30", "2024-01-30T19:30"),
        (pd.Timestamp("2024-01-31T01:00+01:00"), "2024-01-31"),
        ("1. März 2024", "2024-03-01"),
        ("3rd of May 2024", "2024-05-03"),
        ("01.02.2024", "2024-02-01"),
        ("2024Q3", "2024-07-01"),
        ("2024M03", "2024-03-01"),
        (2024.0, "2024"),
        (45322.5, "2024-01-31T12:00"),
        (1706659200, "2024-01-31"),
        ("unknown", "NaT"),
    ],
)
def test_other_dates(cell, date):
    assert_array_equal(column(cell).dates("x"), np.array([date], "datetime64[s]"))


def test_the_order_of_day_and_month():
    with pytest.raises(InsembError, match=r"row 2: x is '01/02/2024'.*--day-first"):
        column("01/01/2024", "01/02/2024").dates("x")
    with pytest.raises(InsembError, match=r"row 3: .*read with the day first"):
        column("13/01/2024", "14/01/2024", "01/15/2024").dates("x")
    with pytest.raises(InsembError, match="no date"):
        column("2024-02-30").dates("x")
    assert column("01/02/2024", day_first=False).dates("x") == np.datetime64("2024-01-02")
    assert read_table(pd.DataFrame({"x": ["01/02/2024"], "y": ["13/02/2024"]})).dates("x") == np.datetime64("2024-02")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2,5", "NA"], "number"),
        ([*map(str, range(20)), "about 5"], "number"),
        (["01234", "56789"], "category"),
        ([*map(str, range(10)), "F"], "category"),
        (["31/01/2024", ""], "date"),
        (["fire", "hail"], "category"),
        ([True, False], "category"),
        (["hail broke the roof", "a pipe burst upstairs"], "text"),
        (["", " ", "NA", None], "empty"),
        ([*["NA"] * 5001, "5", *["NA"] * 5000], "number"),
    ],
)
def test_kinds(cells, kind):
    assert column(*cells).kind("x") == kind


def test_labels_are_the_same_in_every_spelling():
    assert column(" Fire ", "1.0", "007", "TRUE", "N/A", "P10").categories("x").tolist() == [
        *["fire", "1", "7", "true", "", "p10"]
    ]
    for cells in [1200.0, 0.5, np.nan], ["1,200.0", "0.50", ""], ["1.200,0", "0,5", "NA"]:
        assert column(*cells).categories("x").tolist() == ["1200", "0.5", ""]
    for cell in pd.Timestamp("2024-01-31"), "31.01.2024":
        assert column(cell).categories("x") == ["2024-01-31"]
    assert len(set(column(10**17, 10**17 + 1).categories("x"))) == 2


@pytest.mark.parametrize(
    "text",
    [
        "year,cpi\n2000,100\n2001,125\n",
        "Preisindex\n\nJahr;Index\n2000;100,0\n2001;125,0\n",
        "DATE,CPIAUCSL\n01/01/2000,99\n01/07/2000,101\n01/01/2001,125\n",
        "Series,Year,Period,Value\nCU,2000,M01,99\nCU,2000,M02,101\nCU,2001,M01,125\n",
        "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,HALF1\n2000" + ",100" * 13 + "\n2001" + ",125" * 13,
    ],
)
def test_price_indexes(tmp_path, text):
    (tmp_path / "cpi.csv").write_text(text)
    prices = read_prices(tmp_path / "cpi.csv")
    assert_array_equal(prices.factors([2000, 2001, np.nan, 2000], prices.last_year), [1.25, 1, np.nan, 1.25])
    with pytest.raises(InsembError, match="no index for 1999"):
        prices.factors([1999], 2001)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"year": [2000, 2001, 2002], "cpi": [3.4, 1.6, 2.3]}, "not rates|as rates do"),
        ({"year": [2000, 2000], "cpi": [100, 90]}, "row 2 repeats"),
        ({"year": [2000], "a": [100], "b": [90]}, "no price index"),
    ],
)
def test_what_is_no_price_index(columns, message):
    with pytest.raises(InsembError, match=message):
        read_prices(pd.DataFrame(columns))
