"""show, infer and the Markdown export."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from kessler_tuner import InputError, export, infer, show
from kessler_tuner.cli import app
from kessler_tuner.exchange.writing import renamed
from kessler_tuner.tasks.kessler.players import load_agent

CHAIN = str(Path(__file__).parents[1] / "fixtures" / "agent-version-1.toml")
TABLE = "id,distance,size,orientation\na,0,1,0\nb,425,2.5,90\n"


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_show_prints_the_rules_the_terms_and_the_audit():
    text = run("show", "paper")
    assert "7. IF distance IS near THEN favorability IS high" in text
    assert "close [0, 250, 600]" in text and "threat zone = 100 px" in text and "Readable: yes" in text


def test_show_json_is_strict_json_even_with_shoulders():
    shown = strict_json(run("show", CHAIN, "--json"))
    assert shown["zones"] == {"threat": 120, "targeting": 450}
    system = shown["systems"][0]
    assert (system["name"], system["inference"], len(system["rules"])) == ("danger", "mamdani", 2)
    assert (
        system["inputs"][0].items()
        >= {"name": "distance", "range": [0, 1000], "terms": {"near": [0, 0, 100, 500]}}.items()
    )


@pytest.mark.parametrize(("agent", "p"), [("pass-mamdani", 1.75 / 2.1), ("pass-sugeno", 0.8)])
def test_infer_gives_the_robocup_papers_worked_example(agent, p):
    result = strict_json(run("infer", agent, "dc1=1", "DC2=-2", "--json"))
    assert result["outputs"] == {"p": pytest.approx(p)}
    assert [rule["strength"] for rule in result["rules"]] == [0.5, 0]


@pytest.mark.parametrize(
    ("inputs", "system", "outputs"),
    [
        ({"distance": 300}, None, {"danger": 6}),
        ({"distance": 300, "size": 3}, None, {"danger": 6, "favorability": 5}),
        ({"distance": 300, "size": 3}, "Danger", {"danger": 6}),
        ({"distance": 300, "size": 3}, "favorability", {"danger": 6, "favorability": 5}),
        ({"danger": 6, "size": 3}, "favorability", {"favorability": 5}),
    ],
)
def test_infer_gives_what_the_inputs_determine(inputs, system, outputs):
    assert infer(CHAIN, inputs, system).outputs == pytest.approx(outputs)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["size=1"], "needs a value for orientation, distance"),
        (["sise=1"], 'no input "sise"'),
        (["size"], "such as distance=250.5"),
        (["size=nan"], "size: nan is not usable"),
        (["size=1", "SIZE=2"], "given twice"),
        (["--system", "favour"], 'no system "favour"'),
    ],
)
def test_bad_inputs_are_named(words, message):
    with pytest.raises(InputError, match=message):
        run("infer", "paper", *words)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", ";").replace("2.5", "2,5"),
        TABLE.replace(",", "\t").replace("size", " SIZE "),
        TABLE.replace(",", "  "),
        "Asteroids, by size\n\n" + TABLE.replace("\n", ",,\n,,,,,\n"),
    ],
    ids=["plain", "bom-crlf", "semicolons", "tabs-case", "spaces", "title-empty-rows"],
)
def test_a_table_as_people_save_it_gives_the_same_outputs(text, tmp_path):
    (path := tmp_path / "cases.csv").write_bytes(text.encode())
    rows = list(csv.DictReader(io.StringIO(run("infer", "paper", "--csv", path))))
    assert [(row["id"], float(row["favorability"])) for row in rows] == [("a", 10), ("b", pytest.approx(13 / 3))]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("425", "far", 'row 3, column "distance": "far" is not a number'),
        ("425", "", 'row 3, column "distance": The cell is empty'),
        ("a,", '"a,', "row 2: A cell opens with"),
        ("425", '"1,425"', "could be 1.425 or 1425"),
        ("2.5", "2,5", "row 3: There are more cells"),
        ("425,2.5", '1.425,"2,5"', 'the point in "1.425" is unclear'),
        ("425,2.5", '1.425,"1.002,5"', 'the point in "1.425" is unclear'),
        ("b,", "```\nb,", 'row 3: "```" is not a row'),
        ("b,", "Total,", "row 3: .* a row of totals"),
        ("size", "sise", "needs a value for size"),
        ("id", "Size", '2 columns named "size"'),
        ("id,distance,size,orientation\n", "", "No header"),
    ],
)
def test_a_bad_table_names_the_cause(old, new, message, tmp_path):
    (path := tmp_path / "cases.csv").write_text(TABLE.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=rf"cases\.csv.*{message}"):
        infer("paper", path)


def test_a_tables_other_numbers_show_that_its_commas_are_decimal(tmp_path):
    (path := tmp_path / "cases.csv").write_text("dc1;dc2\n1,125;−2\n2,500;0,25\n", encoding="utf-8")
    assert infer("pass-sugeno", path)[["dc1", "dc2"]].to_numpy().tolist() == [[1.125, -2], [2.5, 0.25]]


@pytest.mark.parametrize("cell", ["1,250.125", "1.250,125", "1\u00a0250,125", "1 250.125", "1'250.125"])
def test_a_decimal_mark_shows_that_another_mark_parts_thousands(cell, tmp_path):
    (path := tmp_path / "cases.csv").write_text(f"dc1;dc2\n{cell};2\n2 000;2\n", encoding="utf-8")
    assert infer("pass-sugeno", path).dc1.tolist() == [1250.125, 2000]


def test_a_cell_is_never_printed_as_a_formula(tmp_path):
    (path := tmp_path / "cases.csv").write_text("=note,dc1,dc2,p\n=1+1,1,-2,-3\n", encoding="utf-8")
    assert run("infer", "pass-sugeno", "--csv", path) == "'=note,dc1,dc2,p,p_inferred\n'=1+1,1.0,-2.0,-3,0.8\n"


def test_a_data_frame_is_copied_and_keeps_its_index():
    table = pd.DataFrame({"dc1": [1], "dc2": [-2]}, index=["x"])
    assert infer("pass-sugeno", table).loc["x", "p"] == pytest.approx(0.8) and "p" not in table


def test_an_export_is_not_given_another_formats_extension(tmp_path):
    with pytest.raises(InputError, match=r"a\.fis: .* --format fis"):
        export("paper", "fll", tmp_path / "a.fis")
    assert not list(tmp_path.iterdir())


def test_markdown_shows_users_text_as_text(tmp_path):
    text = '</script> | *a* _b_ [c](d) `e` "距離" &amp; \\'
    system = renamed(load_agent("pass-sugeno").system(), lambda name: text if name == "small" else name)
    agent = replace(load_agent("pass-sugeno"), name=text, description=f"# one\n\n- {text}", systems=(system,))
    page = export(agent, "markdown", tmp_path / "a.md").read_text(encoding="utf-8")
    inline = [part for token in MarkdownIt().enable("table").parse(page) for part in token.children or ()]
    assert {part.type for part in inline} == {"text"}
    assert [part.content for part in inline[:2]] == [text, f"# one - {text}"]
    assert sum(part.content.startswith(f"{text} [-10") for part in inline) == 2
    assert "\x1b" not in str(show(replace(agent, description="\x1b[2J")))
