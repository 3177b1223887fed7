import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from insemb.sources.tabular import read_table

BULK = """\
BEGIN_YEARMONTH,BEGIN_DAY,BEGIN_TIME,END_YEARMONTH,END_DAY,END_TIME,EPISODE_ID,EVENT_ID,STATE,YEAR,EVENT_TYPE,CZ_NAME,\
WFO,DAMAGE_PROPERTY,DAMAGE_CROPS,EVENT_NARRATIVE
196009,2,600,196009,3,1800,7,1,"NEW YORK",1960,"Hurricane (Typhoon)","ERIE","BUF","2.5M",".5K","Roofs were lost."
196009,2,0,196009,2,0,8,2,"GUAM",1960,"Hail","ROTA","GUM","5h","0","Cars were dented."
"""
WEB = """\
EVENT_ID,CZ_NAME_STR,BEGIN_DATE,BEGIN_TIME,EVENT_TYPE,DAMAGE_PROPERTY_NUM,DAMAGE_CROPS_NUM,STATE_ABBR,EPISODE_ID,WFO,\
END_DATE,END_TIME,EVENT_NARRATIVE
1,ERIE CO.,09/02/1960,600,Hurricane,2500000,500,NY,7,BUF,09/03/1960,1800,"Roofs were lost."
2,ROTA (ZONE),09/02/1960,0,Hail,500,0,XX,8,GUM,09/02/1960,0,"Cars were dented."
"""


def test_both_noaa_exports_give_the_same_columns(tmp_path):
    (tmp_path / "bulk.csv").write_text(BULK)
    (tmp_path / "web.csv").write_text(WEB)
    expected = {
        "damage": ["2500500", "500"],
        "duration": ["1.5", "0"],
        "start": ["1960-09-02 06:00:00", "1960-09-02"],
        "peril": ["hurricane", "hail"],
        "region": ["ny", "gu"],
        "place": ["erie, ny", "rota, gu"],
        "event": ["7", "8"],
        "month": ["9", "9"],
        "year": ["1960", "1960"],
    }
    table = read_table(tmp_path)
    assert table.numbers("damage_property").tolist() == [2_500_000, 500] * 2
    assert {name: table.categories(name).tolist() for name in expected} == {n: 2 * v for n, v in expected.items()}
    assert table.repeated.tolist() == [False, False, True, True]
    assert table.layout.features == ("peril", "region", "WFO", "month", "YEAR")
    assert {"damage", "DAMAGE_CROPS_NUM", "DAMAGE_PROPERTY", "duration"} < set(table.layout.outcomes)


def test_unknown_damage_is_not_zero():
    frame = pd.DataFrame(
        {"DAMAGE_PROPERTY": ["", "1K", "0", "", "0", "K"], "DAMAGE_CROPS": ["", "", "", "2K", "0", "0"]}
    )
    assert_array_equal(read_table(frame).numbers("damage"), [np.nan, 1000, np.nan, 2000, 0, np.nan])
    assert read_table(frame.assign(Damage=7)).numbers("damage").tolist() == [7] * 6


def test_noaa_is_known_without_its_damage():
    table = read_table(pd.DataFrame({"EVENT_TYPE": ["Hail"], "EVENT_NARRATIVE": ["Cars were dented."]}))
    assert (table.layout.text, table.layout.features, table.layout.group) == (("EVENT_NARRATIVE",), ("peril",), None)
    assert not table.has("damage")
    assert read_table(pd.DataFrame({"Event type": ["Hail"], "Date of loss": ["2024"], "loss": [1]})).layout is None


def test_sheldus_events_overlap_across_files(tmp_path):
    header = "HAZARD_BEGIN_DATE,HAZARD_END_DATE,HAZARD_TYPE_COMBO,FIPS_CODE,PROPERTY_DAMAGE\n"
    (tmp_path / "a.csv").write_text(
        header + "2000-01-01,2000-01-09,Wildfire,6001,5\n2000-01-02,2000-01-02,Wind,6001,5\n"
    )
    (tmp_path / "b.csv").write_text(
        header + "".join(f"2000-01-{day},2000-01-{day},Wildfire,48001,5\n" for day in ("03", "09", "10"))
    )
    table = read_table(tmp_path)
    assert pd.factorize(table.categories("event"))[0].tolist() == [0, 1, 0, 0, 2]
    assert (table.texts("region")[1:3], table.numbers("duration")[0]) == (["CA", "TX"], 8)


def test_the_export_of_sheldus(tmp_path):
    (tmp_path / "s.csv").write_text(
        "State Name, County Name, County FIPS, Hazard, Year, Month, CropDmg, PropertyDmg, PropertyDmg(ADJ 2022), "
        "Duration_Days\nALABAMA,Autauga,'01001',Hail,2001,4,10,200,340.5,2\n"
    )
    table = read_table(tmp_path / "s.csv")
    assert [table.texts(name)[0] for name in ("damage", "start", "duration", "region")] == [
        "210",
        "2001-04-01",
        "2",
        "AL",
    ]
    assert "PropertyDmg(ADJ 2022)" in table.layout.outcomes


@pytest.mark.parametrize("name", ["ragged_a", "ragged_b", "hurricanes_us", "wildfires_ca"])
def test_real_web_exports(data, name):
    path = data / "losses" / "noaa" / f"{name}.csv"
    table = read_table(path)
    # The export escapes nothing, but each row ends in two quoted narratives and its own number.
    rows = re.findall(r'^\d+,[^"\n]*,"(.*?)","(.*?)",(\d+)$', path.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert table.numbers("ABSOLUTE_ROWNUMBER").tolist() == [int(row[2]) for row in rows]
    for place, column in enumerate(table.layout.text):
        assert table.texts(column) == [row[place].strip() for row in rows]
    assert not np.isnan(table.numbers("duration")).any()


def test_a_real_bulk_file(data):
    (path,) = (data / "losses" / "noaa").glob("*.csv.gz")
    table, frame = read_table(path), pd.read_csv(path, usecols=["DAMAGE_PROPERTY", "BEGIN_DATE_TIME"])
    amounts = frame["DAMAGE_PROPERTY"].replace({"K": "e3", "M": "e6", "B": "e9"}, regex=True).astype(float)
    assert_array_equal(table.numbers("DAMAGE_PROPERTY"), amounts)
    assert_array_equal(table.dates("start"), pd.to_datetime(frame["BEGIN_DATE_TIME"], format="%d-%b-%y %H:%M:%S"))


def test_nfip_keeps_payments_out_of_the_features(data):
    path = data / "losses" / "nfip_claims_sample.csv"
    table, from_pandas = read_table(path), read_table(pd.read_csv(path))
    layout = table.layout
    paid = {name for name in table.columns if re.search("paid|payment|damageamount", name, re.IGNORECASE)}
    assert len(paid) == 10 and paid < set(layout.outcomes) and not set(layout.features) & set(layout.outcomes)
    assert {"waterDepth", "buildingPropertyValue", "building_age", "year", "floodEvent"} < set(layout.features)
    assert set(table.categories("basementEnclosureCrawlspaceType")) == {"", "1", "2", "4"}
    assert table.numbers("building_age")[0] == pytest.approx(35.1, abs=0.01)
    for name in layout.features:
        assert_array_equal(table.categories(name), from_pandas.categories(name), name)
