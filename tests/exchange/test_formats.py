"""Import and export of .fll, .fis and .fcl with straight terms and the usual operators."""

import math
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from tests.other_tools import HAS_FUZZYLITE, fuzzylite
from tests.random_systems import names, seeded, systems

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_tuner import InputError, export, import_agent, infer
from kessler_tuner.tasks.kessler.players import load_agent

FORMATS = ["fll", "fis", "fcl"]
needs_fuzzylite = pytest.mark.skipif(not HAS_FUZZYLITE, reason="fuzzylite is not installed")


def inputs_for(system, count, beyond=0.0):
    chance = random.Random(0)
    return {
        x.name: [x.low, x.high] + [chance.uniform(x.low - beyond, x.high + beyond) for _ in range(count)]
        for x in system.inputs
    }


def outputs(system, columns):
    return RuleBase([system]).evaluate(columns)[system.name].output


def exported(system, path, tool=None):
    try:
        return export(Agent("agent", (system,)), path.suffix[1:], path, tool=tool)
    except InputError as error:
        assert "cannot be written in this format" in error.problem
        reject()


def edited(tmp_path, format, old, new, agent="paper-mamdani"):
    path = export(agent, format, tmp_path / f"rules.{format}")
    text = path.read_text(encoding="utf-8").partition("What this format")[0]
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
    return path


@needs_fuzzylite
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["paper", "paper-mamdani", "marksman", "champion"])
def test_fuzzylite_agrees_on_the_built_in_agents(name, format, tmp_path):
    for system in load_agent(name).systems:
        columns, span = inputs_for(system, 100), system.output.high - system.output.low
        theirs = fuzzylite(export(name, format, tmp_path / f"rules.{format}", system.name), columns)
        assert theirs == pytest.approx(outputs(system, columns), abs=1e-6 if system.inference == "tsk" else span / 200)


@needs_fuzzylite
@pytest.mark.parametrize("format", FORMATS)
def test_fuzzylite_agrees_on_any_system(format, tmp_path):
    # For .fis and .fcl, fuzzylite takes 100 midpoints. It never merges TSK rules.
    fixed = {} if format == "fll" else {"centroid": "midpoints", "samples": 100}

    @seeded
    @given(systems(names, flat=format == "fis", upright=False, **fixed))
    def check(system):
        if system.inference == "tsk":
            system = replace(system, aggregation="sum")
        columns = inputs_for(system, 20)
        theirs = fuzzylite(exported(system, tmp_path / f"rules.{format}", "fuzzylite"), columns)
        if system.inference == "mamdani":  # Where the terms that fire lie outside the range, fuzzylite divides by zero.
            default = np.clip(system.output.default, 0, 10) if system.output.clamp else system.output.default
            theirs = np.nan_to_num(theirs, nan=default)
        ours, strengths = map(np.array, RuleBase([system]).evaluate(columns)[system.name])
        firm = ~((strengths > 0) & (strengths < 1e-6)).any(axis=0)  # fuzzylite counts a fainter rule as not fired.
        assert np.array(theirs)[firm] == pytest.approx(ours[firm], abs=1e-3 if system.centroid == "exact" else 1e-6)

    check()


@pytest.mark.parametrize("format", FORMATS)
def test_export_then_import_changes_no_name_or_output(format, tmp_path):
    @seeded
    @given(systems(names, flat=format == "fis"))
    def check(system):
        back = import_agent(exported(system, tmp_path / f"rules.{format}")).system()
        assert (back.name, back.inputs, back.output) == (system.name, system.inputs, system.output)
        columns = inputs_for(system, 10, beyond=50.0)
        assert outputs(back, columns) == pytest.approx(outputs(system, columns), abs=1e-9)

    check()


@pytest.mark.parametrize("format", FORMATS)
def test_a_name_and_description_stay_text(format, tmp_path):
    text = '="it\'s"\n  rule: if size is small then favorability is low\r</script> */ *) 小惑星'
    path = export(replace(load_agent("paper"), name=text, description=text), format, tmp_path / f"rules.{format}")
    back = import_agent(path)
    assert (back.name, back.description, back.systems) == (text, text, load_agent("paper").systems)


@pytest.mark.parametrize("format", FORMATS)
def test_a_term_edited_after_export_keeps_the_edit(format, tmp_path):
    path = export("paper", format, tmp_path / f"rules.{format}")
    body, mark, notes = path.read_text(encoding="utf-8").partition("What this format")
    path.write_text(body.replace("250", "300") + mark + notes, encoding="utf-8")
    assert import_agent(path).system().inputs[0].terms["near"][-1] == 300


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "resave", [lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"), str.upper, lambda text: text.replace(" ", "\t")]
)
def test_a_file_as_people_save_it_means_the_same(format, resave, tmp_path):
    path = edited(tmp_path, format, "", "")
    case = {"distance": 100, "size": 2, "orientation": 30}
    expected = list(infer(path, case).outputs.values())
    path.write_bytes(resave(path.read_text(encoding="utf-8")).encode())
    assert list(infer(path, case).outputs.values()) == expected


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        ("fll", "Triangle 0 250 600", "Triangle 0 250 600 1.5", "The height 1.5"),
        ("fll", "Triangle 0 250 600", "Triangle 0 250,5 600", "should be numbers"),
        ("fll", "Centroid 1000", "WeightedAverage", "under this defuzzifier"),
        ("fll", "if size is small", "if favorability is low", 'condition on the output "favorability"'),
        ("fll", "lock-previous: false", "lock-previous: true", "lock-previous: true"),
        ("fll", "Triangle 0 250 600", "Function sin(x)", 'line 7, term "close": The shape "Function"'),
        ("fis", "[0 250 600]", "[0 250]", "[Input1], MF2: This shape needs 3 numbers"),
        ("fcl", "(0, 0) (250, 1) (600, 0)", "(0, 0) (250,5, 1) (600, 0)", "Give points as pairs"),
        ("fll", "Triangle 0 250 600", "Trapezoid 0 250 inf 600", "inf is not usable"),
        ("fll", "Triangle 0 250 600", "Ramp -inf 250", "two different, finite ends"),
        ("fll", "Triangle 0 250 600", "Cosine 250 -100", "a width above 0"),
        ("fll", "range: 0 1000", "range: 0 -inf", "line 4: A range is a low end"),
        ("fll", "General", "Highest 2", "activation: Highest 2"),
        ("fis", "'trimf',[0 250 600]", "'function',[sin(x)]", 'The shape "function"'),
        ("fis", "[Output1]", "[Output1]\nLockPrevious=1", "LockPrevious=1 cannot"),
        ("fis", "[0 250 600]", "[0 0,5 1]", "[0 0,5 1] seems to have decimal commas"),
        ("fis", "'trimf',[0 250 600]", "'constant',[5,1]", "A constant is one number"),
        ("fis", "0 1 0, 3", "0 7 0, 3", '"size" has no term 7'),
        ("fis", "0 1 0, 3 (1) : 1\n", "", "NumRules is 9, but the file has 8"),
        ("fcl", "DEFAULT := 1", "DEFAULT := NC", "DEFAULT := NC"),
        ("fcl", "END_FUNCTION_BLOCK", "", "Check that it is complete"),
        ("fcl", "size is small", "size is tiny", 'line 48: "size" has no term "tiny"'),
    ],
)
def test_what_the_engine_cannot_express_is_refused_by_name(format, old, new, message, tmp_path):
    with pytest.raises(InputError, match=rf"rules\.{format}.*{re.escape(message)}"):
        import_agent(edited(tmp_path, format, old, new))


@pytest.mark.parametrize("format", FORMATS)
def test_any_damage_gives_a_rule_base_or_a_message(format, tmp_path):
    path = export("paper", format, tmp_path / f"rules.{format}")
    words = re.split(r"(\W)", path.read_text(encoding="utf-8"))

    @seeded
    @given(
        st.dictionaries(
            st.integers(0, len(words) - 1),
            st.sampled_from(["", "\n", "nan", "inf", "-1", "(", ";", ":", "x"]),
            min_size=1,
            max_size=2,
        )
    )
    def check(changes):
        path.write_text("".join(changes.get(index, word) for index, word in enumerate(words)), encoding="utf-8")
        try:
            assert import_agent(path).systems
        except InputError as error:
            assert str(path) in error.place

    check()


def test_what_a_format_cannot_express_is_refused_by_name(tmp_path):
    agent = load_agent(Path(__file__).parents[1] / "fixtures" / "agent-version-1.toml")
    with pytest.raises(InputError, match='system "favorability": A clamped output'):
        export(agent, "fis", tmp_path / "a.fis", "favorability")
    system = agent.system("favorability")
    agent = agent.with_system(replace(system, output=replace(system.output, clamp=False)))
    with pytest.raises(InputError, match='The linear term "rising"'):
        export(agent, "fcl", tmp_path / "a.fcl", "favorability")
    mixed = edited(tmp_path, "fll", "if size is small", "if size is small and (distance is far or distance is near)")
    with pytest.raises(InputError, match="rule 1: A rule that mixes AND with OR"):
        export(mixed, "fis", tmp_path / "a.fis")
    assert not list(tmp_path.glob("a.*"))


TWO_OUTPUTS = """
InputVariable: x
  range: 0 1
  term: low Ramp 1 0
  term: high Ramp 0 1
InputVariable: w
  range: 0 1
  term: edge Triangle 0 0 1
OutputVariable: y
  aggregation: {}
  defuzzifier: WeightedAverage
  term: none Constant 0
  term: ten Constant 10
OutputVariable: z
  range: 0 1
  defuzzifier: WeightedAverage
  term: line Linear 0 2 1
RuleBlock:
  rule: if x is low then y is none
  rule: if x is high then y is ten
  rule: if x is not low then y is ten and z is line
  rule: if w is edge then z is line with 0.5
"""


@pytest.mark.parametrize(("aggregation", "expected"), [("none", 20 / 3), ("Maximum", 5.0)])
def test_each_output_is_a_system_with_the_files_own_aggregation(aggregation, expected, tmp_path):
    (path := tmp_path / "two.fll").write_text(TWO_OUTPUTS.format(aggregation), encoding="utf-8")
    assert infer(path, {"x": 0.5, "w": 0.25}).outputs == pytest.approx({"y": expected, "z": 1.5})
    assert list(infer(path, {"x": 0.5}).outputs) == ["y"]
    beyond = infer(path, {"x": -3, "w": -1}).outputs  # A ramp stays at one, and a triangle does not.
    assert beyond["y"] == 0 and math.isnan(beyond["z"])


def test_fuzzylite_6_adds_tsk_rules_whatever_its_file_says(tmp_path):
    text = "#Code automatically generated with fuzzylite 6.0." + TWO_OUTPUTS.format("Maximum")
    (path := tmp_path / "two.fll").write_text(text, encoding="utf-8")
    assert infer(path, {"x": 0.5}).outputs == pytest.approx({"y": 20 / 3})


def test_a_rule_too_faint_for_fuzzylite_concludes_not_even_a_negation(tmp_path):
    text = TWO_OUTPUTS.format("none").replace("x is high then y is ten", "x is very very high then y is not ten")
    (path := tmp_path / "two.fll").write_text(text, encoding="utf-8")
    assert infer(path, {"x": 0.01}).outputs == pytest.approx({"y": 0.1})


def test_only_the_open_end_of_a_range_comes_from_the_terms(tmp_path):
    path = edited(tmp_path, "fll", "range: 0 1000\n  lock-range: true", "range: -50 inf")
    distance = import_agent(path).system().inputs[0]
    assert (distance.low, distance.high) == (-50, 1000)


def test_a_block_of_fcl_may_have_a_name_of_several_words(tmp_path):
    text = HEATER.replace("heater", "hall heater").replace("RULEBLOCK rules", "RULEBLOCK cold days AND : PROD;")
    (path := tmp_path / "heater.fcl").write_text(text, encoding="utf-8")
    agent = import_agent(path)
    assert (agent.name, agent.system().conjunction) == ("hall heater", "product")


def test_a_fis_file_with_more_than_it_counts_is_read_whole(tmp_path, caplog):
    with caplog.at_level("INFO", "kessler_tuner"):
        assert len(import_agent(edited(tmp_path, "fis", "NumRules=9", "NumRules=7")).system().rules) == 9
    assert "NumRules is 7, but the file has 9" in caplog.text


def test_a_fis_file_as_fuzzylite_writes_it_has_its_own_keys_and_empty_operators(tmp_path):
    (path := tmp_path / "lamp.fis").write_text(
        """[System]\nType='sugeno'\nNumInputs=1\nNumOutputs=1\nNumRules=1
        AndMethod=''\nOrMethod=''\nDefuzzMethod='wtaver'
        [Input1]\nEnabled=1\nName='x'\nRange=[0 1]\nNumMFs=1\nMF1='high':'rampmf',[0 1]
        [Output1]\nEnabled=1\nName='y'\nRange=[0 1]\nDefault=nan\nLockPrevious=0\nLockRange=1
        NumMFs=1\nMF1='steep':'linear',[2 0]
        [Rules]\n1.000 , 1.000 (1.000) : 1""",
        encoding="utf-8",
    )
    assert [infer(path, {"x": x}).outputs["y"] for x in (0.25, 0.75)] == [0.5, 1.0]


def test_standard_fcl_has_paired_operators_and_several_conclusions(tmp_path):
    (path := tmp_path / "valve.fcl").write_text(
        """FUNCTION_BLOCK (* no name *) VAR_INPUT a, b : REAL; END_VAR VAR_OUTPUT v : REAL; u : REAL; END_VAR
        FUZZIFY a TERM up := (0,0),(1,1); END_FUZZIFY FUZZIFY b TERM up:=(0,0) (1,1); END_FUZZIFY
        DEFUZZIFY v TERM shut := 0; TERM open := 1; METHOD:COGS; END_DEFUZZIFY
        DEFUZZIFY u TERM one := 1; TERM two := 2; METHOD:COGS; END_DEFUZZIFY
        RULEBLOCK No1 AND:PROD; ACCU:MAX;
        RULE 1: IF a IS up AND b IS up THEN v IS open WITH 0.5, u IS two;
        RULE 2: IF a IS up
            OR b IS up THEN v IS shut;
        END_RULEBLOCK END_FUNCTION_BLOCK""",
        encoding="utf-8",
    )
    assert infer(path, {"a": 0.5, "b": 0.5}).outputs == pytest.approx({"v": 0.125 / (0.125 + 0.75), "u": 2})


HEATER = """FUNCTION_BLOCK heater
VAR_INPUT cold : REAL; END_VAR
VAR_OUTPUT fan : REAL; coil : REAL; END_VAR
FUZZIFY cold TERM yes := (0, 0) (0.25, 0.25) (1, 1); TERM no := (0, 1) (1, 0); END_FUZZIFY
DEFUZZIFY fan TERM off := 0; TERM on := 1; METHOD : COGS; END_DEFUZZIFY
DEFUZZIFY coil TERM off := (0, 1) (1, 0); TERM on := (0, 0) (1, 1); METHOD : COG; END_DEFUZZIFY
RULEBLOCK rules
RULE 1 : IF cold IS yes THEN fan IS on, coil IS on WITH 0.25;
RULE 2 : IF cold IS no THEN fan IS off, coil IS off;
END_RULEBLOCK END_FUNCTION_BLOCK"""


def test_a_last_weight_covers_every_conclusion_as_in_jfuzzylogic(tmp_path):
    (path := tmp_path / "heater.fcl").write_text(HEATER, encoding="utf-8")
    assert [system.rules[0].weight for system in import_agent(path).systems] == [0.25, 0.25]
    assert infer(path, {"cold": 0.5}).outputs["fan"] == pytest.approx(0.125 / 0.625)


def test_a_range_after_a_declaration_bounds_the_centroid(tmp_path):
    text = HEATER.replace("coil : REAL;", "coil : REAL; RANGE := (-1 .. 1);")
    (path := tmp_path / "heater.fcl").write_text(text, encoding="utf-8")
    assert infer(path, {"cold": 0}).outputs["coil"] == pytest.approx((-1 / 2 + 1 / 6) / 1.5)


def test_the_keys_of_fuzzylite_4_and_5_keep_their_meaning(tmp_path):
    path = edited(tmp_path, "fll", "implication: Minimum\n  activation: General", "activation: AlgebraicProduct")
    text = path.read_text(encoding="utf-8").replace("aggregation: Maximum", "accumulation: UnboundedSum")
    path.write_text(text.replace("lock-previous", "lock-valid"), encoding="utf-8")
    system = import_agent(path).system()
    assert (system.implication, system.aggregation) == ("product", "sum")


def test_a_centroid_without_a_count_takes_that_of_pyfuzzylite(tmp_path):
    assert import_agent(edited(tmp_path, "fll", "Centroid 1000", "Centroid")).system().samples == 1000


def test_a_fis_file_may_repeat_names_and_leave_out_what_matlab_does_not_use(tmp_path):
    (path := tmp_path / "gain.fis").write_text(
        """[System]\nType='sugeno'\nNumInputs=2\nNumOutputs=1\nNumRules=2
        AndMethod='prod'\nOrMethod='probor'\nDefuzzMethod='wtaver'
        [Input1]\nName='x'\nRange=[0 1]\nNumMFs=2\nMF1='':'trimf',[-1 0 1]\nMF2='':'discretemf',[0 0 1 1]
        [Input2]\nName='w'\nRange=[0 1]\nNumMFs=0
        [Output1]\nName='y'\nRange=[0 0]\nNumMFs=2\nMF1='out':'linear',[0 2 1]\nMF2='out':'linear',[0 0 10]
        [Rules]\n1 0, 1 (1) : 1\n2 0, 2 (1) : 1""",
        encoding="utf-8",
    )
    assert list(import_agent(path).system().output.terms) == ["out", "out_2"]
    assert infer(path, {"x": 0.25, "w": 0.5}).outputs == pytest.approx({"y": 0.75 * 2 + 0.25 * 10})
    assert infer(import_agent(path, tool="fuzzylite"), {"x": 0.25, "w": 0.5}).outputs == pytest.approx({"y": 2})
