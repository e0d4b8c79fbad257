"""A table of descriptors becomes an array in the order of the levels, and travels with the campaign."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import dal_wild as dw
from dal_wild.space.core import Space
from dal_wild.space.frames import covering
from dal_wild.space.schema_file import read_schema
from dal_wild.tables.setup import with_descriptors

TABLE = "name,smiles,cone,donor\nl2,CP,170.5,\nOld,PP,100,3\nL1,CCP,145,-2.25\n"
EXPECTED = [[145, -2.25], [170.5, np.nan]]


def ligands(descriptors, categories=("L1", "L2")):
    return {"ligand": {"categories": list(categories), "descriptors": descriptors}}


def read(tmp_path, text, **more):
    (tmp_path / "ligands.csv").write_text(text)
    return Space.read(with_descriptors(read_schema(ligands(tmp_path / "ligands.csv", **more))))


def test_a_saved_campaign_and_a_saved_space_need_no_other_file(tmp_path):
    (tmp_path / "ligands.csv").write_text(TABLE)
    (tmp_path / "in.toml").write_text('[inputs]\nligand = { categories = ["L1", "L2"], descriptors = "ligands.csv" }')
    campaign = dw.Campaign("y", tmp_path / "in.toml")
    (tmp_path / "ligands.csv").unlink()
    campaign.save(tmp_path / "saved.json")
    json.loads((tmp_path / "saved.json").read_text(), parse_constant=pytest.fail)
    dw.Campaign.load(tmp_path / "saved.json").save_space(tmp_path / "out.toml")
    assert_array_equal(Space.read(tmp_path / "out.toml").descriptors["ligand"], EXPECTED)
    assert "2 descriptors" in campaign.describe()


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace(".", ","),
        ",cone,Ligand,donor\n0,145,L1,-2.25\n1,170.5,L2,NaN\n2,145,L1,-2.25\n",
    ],
)
def test_other_layouts_give_the_same_numbers(tmp_path, text):
    assert_array_equal(read(tmp_path, text).descriptors["ligand"], EXPECTED)


@pytest.mark.parametrize("shape", [lambda frame: frame, lambda frame: frame.set_index("name").rename_axis(None)])
def test_a_data_frame_names_its_levels_in_its_first_column_or_its_index(shape):
    frame = pd.DataFrame({"name": ["L1", "L2"], "cone": [145, 170.5], "donor": [-2.25, np.nan]})
    assert_array_equal(Space.read(with_descriptors(read_schema(ligands(shape(frame))))).descriptors["ligand"], EXPECTED)


def test_levels_may_look_like_numbers_or_gaps(tmp_path):
    space = read(tmp_path, "ligand,cone\n2,20\nnone,0\n1,10\nNA,5\n", categories=[1, 2, "none", "Na"])
    assert space.descriptors["ligand"].ravel().tolist() == [10, 20, 0, 5]


def test_retired_levels_have_their_row_or_gaps_and_numeric_followers_are_added(tmp_path):
    (tmp_path / "ligands.csv").write_text(TABLE)
    follows = {
        "mass": {"input": "ligand", "values": {"L1": 262, "L2": 477}},
        "maker": {"input": "ligand", "values": {"L1": "A", "L2": "B"}},
    }
    space = Space.read(with_descriptors(read_schema({"inputs": ligands(tmp_path / "ligands.csv"), "follows": follows})))
    assert space.descriptors["ligand"].shape == (2, 3)
    wider = covering(space, pd.DataFrame({"ligand": ["gone", "old"]}))
    expected = [[145, -2.25, 262], [170.5, np.nan, 477], [np.nan] * 3, [100, 3, np.nan]]
    assert_array_equal(wider.descriptors["ligand"], expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ligand,cone\nL1,1\nL3,2\n", "no row for 'L2'"),
        ("ligand,smiles\nL1,CP\nL2,PP\n", "no column of numbers"),
        ("ligand,cone\nL1,1\nL2,2\nl1,3\n", "row 4.*earlier row"),
        ("ligand,cone\nL1,1\nL2,2\n,3\nL3,4\n", "row 4.*must name its category"),
        ("ligand,cone\nL1,1\nL2,2\nL3,x3\n", "row 4.*not a number. Leave a descriptor empty"),
        ("ligand,cone\n" + "".join(f"L{i},1\n" for i in range(2001)), "limit of 2,000"),
    ],
    ids=range(6),
)
def test_a_wrong_table_is_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (ligands("absent.csv"), "no file absent.csv"),
        (ligands(3), "must name a table"),
        (ligands({"names": ["a"], "values": {"L1": [1], "L2": [1, 2]}}), "list of 1 numbers"),
        (ligands({"names": ["a"], "values": {"L1": [1], "L2": ["big"]}}), "must be a number"),
        ({"a": {"low": 0, "high": 1, "descriptors": {}}}, "this input is a number"),
    ],
)
def test_a_wrong_entry_is_refused(space, message):
    with pytest.raises(ValueError, match=message):
        dw.Campaign("y", space)
