import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kessler_agent.errors import InputError
from kessler_tuner.exchange import tables
from kessler_tuner.exchange.cells import Cells
from kessler_tuner.exchange.tables import read_table
from kessler_tuner.tasks.table.examples import read_examples

ROWS = [f"{n + 1},Person {n},{n * 7 % 23}.5,{['Yes', 'no', 'yes'][n % 3]},4,{n * 5 % 11}.25" for n in range(24)]
TABLE = "\n".join(["Nr,who,Größe (cm),smoker,legs,cost", *ROWS, ""])


def examples_in(text, tmp_path, target="cost", kind=None):
    (path := tmp_path / "data.csv").write_bytes(text.encode())
    cells = Cells(read_table(path, [target]))
    return read_examples(cells, target, kind), " ".join(cells.notices)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffThe cost of things\r\n\r\n" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", " , ").replace("cost", "Cost"),
    ],
    ids=["plain", "title", "decimal-commas", "padded"],
)
def test_row_numbers_names_and_constants_are_left_out_with_a_notice(text, tmp_path):
    examples, notices = examples_in(text, tmp_path)
    assert {name: column[:3].tolist() for name, column in examples.columns.items()} == {
        "Größe (cm)": [0.5, 7.5, 14.5],
        "smoker": [2, 1, 2],
    }
    assert list(examples.words["smoker"].terms) == ["no", "Yes"] and examples.wanted[:2].tolist() == [0.25, 5.25]
    assert (
        notices == """Left out, as a row's number or name: "Nr", "who". Left out, as the same in every row: "legs"."""
    )


def test_empty_cells_are_counted(tmp_path):
    examples, notices = examples_in(
        TABLE.replace(",7.5,", ",?,").replace(",14.5,", ",,").replace(",9.25", ",NA"), tmp_path
    )
    assert len(examples.wanted) == 22 and np.isnan(examples.columns["Größe (cm)"]).sum() == 2
    assert '"cost" is empty in 2 rows' in notices and '"Größe (cm)" is empty in 2 rows' in notices


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",7.5,", ",7.5O,", r'row 3, column "Größe \(cm\)": "7.5O" is not a number'),
        (".5,", ".5 cm,", r'row 2, column "Größe \(cm\)": "0.5 cm" has a unit'),
        (",7.5,", ",inf,", "row 3, .* inf is not usable"),
        ("legs", "Smoker", '2 columns named "smoker"'),
        ("cost", "price", 'No header has a column "cost". Row 1 has: Nr, who'),
    ],
)
def test_a_fault_is_named_by_row_and_column(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        examples_in(TABLE.replace(old, new), tmp_path)


@pytest.mark.parametrize(
    ("values", "kind", "classes"),
    [
        ([0, 1, 2], None, ["0", "1", "2"]),
        ([0, 1, 2], "number", []),
        ([4, 6, 8], None, []),
        ([4, 6, 8], "class", ["4", "6", "8"]),
        ([True, False], None, ["False", "True"]),
        (["1", "2", "3+"], None, ["1", "2", "3+"]),
    ],
)
def test_a_target_is_a_class_if_it_is_words_or_codes(values, kind, classes):
    table = pd.DataFrame({"y": values * 5})
    assert read_examples(Cells(table), "y", kind).classes == classes


def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="201 inputs, and the limit is 200"):
        read_examples(Cells(pd.DataFrame(np.eye(202)).add_prefix("x")), "x0")
    with pytest.raises(InputError, match="101 classes, and the limit is 100"):
        read_examples(Cells(pd.DataFrame({"y": [f"word {n}" for n in range(101)]})), "y")
    monkeypatch.setattr(tables, "MAX_ROWS", 23)
    with pytest.raises(InputError, match="There are 24 rows"):
        examples_in(TABLE, tmp_path)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'1,,;."\n\n\t -?e', "y", "x", "2,5", "1e99", "é", "\x00", "\r"]), max_size=30))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    try:
        examples, _ = examples_in("x,y\n" + "".join(pieces), tmp_path_factory.getbasetemp(), "y")
    except InputError as error:
        assert str(error)
    else:
        assert np.isfinite(examples.wanted).all()
