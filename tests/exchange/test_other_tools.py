"""Every term and operator, judged by Debian's fuzzylite and Octave, and by other tools' own tables."""

import logging
import math
import os
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tomli
from tests.other_tools import HAS_FUZZYLITE, HAS_OCTAVE, fuzzylite, octave
from tests.random_systems import general_system

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import check_agent
from kessler_agent.fuzzy.definition import CHOICES
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Curve
from kessler_agent.fuzzy.terms import SHAPES
from kessler_tuner import export
from kessler_tuner.exchange.formats import read_foreign
from kessler_tuner.tasks.kessler.players import load_agent

SHARED = Path(__file__).parents[3] / "shared" / "formats"
CASES = Path(__file__).parent / "cases"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/formats is absent")
needs_fuzzylite = pytest.mark.skipif(not HAS_FUZZYLITE, reason="fuzzylite is not installed")
needs_octave = pytest.mark.skipif(not HAS_OCTAVE, reason="octave-fuzzy-logic-toolkit is not installed")

SEEDS = int(os.environ.get("KESSLER_RANDOM_SYSTEMS", "60"))
FUZZYLITE_SHAPES = tuple(shape for shape in SHAPES if shape != "sigmoid_excess")
COLUMNS = {name: [random.Random(f"{name}{case}").uniform(0, 10) for case in range(12)] for name in "ab"}

pytestmark = pytest.mark.slow


def outputs(system, columns=COLUMNS):
    return np.array(RuleBase([system]).evaluate(columns)[system.name].output)


def written(system, path, tool=None):
    return export(Agent("agent", (system,)), path.suffix[1:], path, tool=tool)


def as_in_fuzzylite(seed, format):
    """It adds TSK rules, drops the faintest, hedges a rule's strength, and takes 100 midpoints if told no number."""
    settings = {"centroid": "midpoints", "samples": 100, "hedging": "strength", "threshold": 1e-6}
    system = general_system(seed, shapes=FUZZYLITE_SHAPES, **settings)
    if system.disjunction == "hamacher_sum":  # Its own may round to above 1, of which "seldom" takes an invalid root.
        system = general_system(seed, ("not", "very"), shapes=FUZZYLITE_SHAPES, **settings)
    if format == "fis":  # It has a place for only one hedge on a strength.
        system = replace(system, rules=tuple(replace(rule, hedges=rule.hedges[:1]) for rule in system.rules))
    return replace(system, aggregation="sum") if system.inference == "tsk" else system


@needs_fuzzylite
@pytest.mark.parametrize("format", ["fll", "fis", "fcl"])
def test_fuzzylite_gives_our_outputs_for_every_term_and_operator(format, tmp_path):
    seen, compared = set(), 0
    for seed in range(SEEDS):
        system = as_in_fuzzylite(seed, format)
        path = written(system, tmp_path / f"rules.{format}", "fuzzylite")
        ours, theirs = outputs(system), np.array(fuzzylite(path, COLUMNS))
        # Where a term became points, the file means what it is read back as, which is tested below.
        as_points = "discretemf" in path.read_text(encoding="utf-8")
        exact = outputs(replace(without_notes(path), samples=100)) if as_points else ours
        fired = ~np.isnan(exact)
        assert theirs[fired] == pytest.approx(exact[fired], abs=1e-6), seed
        # Where rules fire and yet conclude nothing, fuzzylite still takes a maximum or a sum.
        assert np.isnan(theirs[~fired]).all() or system.defuzzifier not in ("centroid", "bisector"), seed
        seen |= {(key, getattr(system, key)) for key in CHOICES} | set(re.findall(r"shape='(\w+)'", repr(system)))
        compared += fired.sum()
    operators = {(key, word) for key in CHOICES for word in CHOICES[key] if key not in ("centroid", "hedging")}
    assert seen >= {*operators, *FUZZYLITE_SHAPES} and compared > 8 * SEEDS


def without_notes(path):
    path.write_text(path.read_text(encoding="utf-8").partition("What this format")[0], encoding="utf-8")
    return read_foreign(path).system()


@pytest.mark.parametrize(
    ("format", "tool"), [("fll", None), ("fis", "fuzzylite"), ("fcl", "fuzzylite"), ("fcl", "jfuzzylogic")]
)
def test_what_a_tool_lacks_is_written_as_points_that_mean_nearly_the_same(format, tool, tmp_path):
    usual = {"conjunction": "product", "disjunction": "probor", "implication": "min", "aggregation": "max"}
    settings = {"inference": "mamdani", "hedging": "term", "defuzzifier": "centroid", "centroid": "midpoints", **usual}
    for seed in range(6):
        system = general_system(seed, ("not", "very", "extremely", 3.0), **settings)
        back = replace(without_notes(written(system, tmp_path / f"rules.{format}", tool)), threshold=0.0)
        ours, strengths = RuleBase([system]).evaluate(COLUMNS)["y"]
        firm = np.max(strengths, axis=0) > 0.05
        theirs = outputs(replace(back, centroid="midpoints", samples=system.samples))
        assert theirs[firm] == pytest.approx(np.array(ours)[firm], abs=0.01), seed


def for_octave(seed):
    shapes = ("corners", "gaussian", "gaussian_product", "bell", "sigmoid", "sigmoid_excess", "sigmoid_product")
    shapes += ("s_shape", "z_shape", "pi_shape")
    system = general_system(seed, ("very", "very", 2.5), shapes, hedging="term", centroid="points", samples=101)

    def plain(variable):
        terms = {name: whole(term) if isinstance(term, Curve) else term for name, term in variable.terms.items()}
        return replace(variable, terms=terms)

    def whole(curve):
        numbers = (*curve.numbers[:2], 2.0) if curve.shape == "bell" else curve.numbers
        return Curve(curve.shape, numbers)

    rules = tuple(replace(rule, hedges=("not",) * (seed % 3 == 0) + rule.hedges[:1]) for rule in system.rules)
    system = replace(system, inputs=tuple(map(plain, system.inputs)), output=plain(system.output), rules=rules)
    if system.inference == "mamdani" and system.defuzzifier in ("centroid", "bisector"):
        system = replace(system, defuzzifier="centroid", centroid="trapezoids")
    return system


@needs_octave
def test_octave_gives_our_outputs(tmp_path):
    runs, expected = [], []

    def add(system, columns, tool):
        runs.append((written(system, tmp_path / f"rules{len(runs)}.fis", tool), columns))
        expected.append(outputs(system, columns))

    for name in ("probor", "upright"):
        system = check_agent(tomli.loads((CASES / f"{name}.toml").read_text(encoding="utf-8"))).system()
        add(system, {each.name: [0.0, 0.3, 0.5, 1.0] for each in system.inputs}, None)
    for system in load_agent("marksman").systems:
        add(system, {each.name: [each.low, (each.low + each.high) / 2, each.high] for each in system.inputs}, "octave")
    for seed in range(SEEDS // 3):
        system = for_octave(seed)
        cases = np.flatnonzero(~np.isnan(outputs(system)))[:2]
        if len(cases):
            try:
                add(system, {name: [COLUMNS[name][case] for case in cases] for name in "ab"}, "octave")
            except InputError as error:
                assert "For Octave" in error.problem
    assert len(runs) > 6 + SEEDS // 20
    for (path, _), ours, theirs in zip(runs, expected, octave(runs, tmp_path), strict=True):
        assert theirs.ravel() == pytest.approx(ours, abs=1e-6), path.read_text(encoding="utf-8")


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("[!j]*.f[lic][ls]")), ids=lambda path: path.name)
def test_another_tools_file_reproduces_its_table(path):
    table = np.loadtxt(SHARED / f"{path.stem.removesuffix('_octave')}.fld", skiprows=1)[::93]
    systems = read_foreign(path).systems
    columns = {variable.name: table[:, index] for index, variable in enumerate(systems[0].inputs)}
    for system, expected in zip(systems, table[:, -len(systems) :].T, strict=True):
        # Only .fll records the number of samples.
        share = 1e-3 if system.inference == "mamdani" and path.suffix != ".fll" else 1e-7
        tolerance = share * (system.output.high - system.output.low)
        default = system.output.default if "octave" in path.name else math.nan
        assert outputs(system, columns) == pytest.approx(
            np.nan_to_num(expected, nan=default), abs=tolerance, nan_ok=True
        )


@needs_shared
def test_the_tipper_of_jfuzzylogic_reproduces_its_table():
    service, food, tip = np.loadtxt(SHARED / "junit_tipper.txt", skiprows=1).T / 100
    system = read_foreign(SHARED / "junit_tipper.fcl").system()
    assert outputs(system, {"service": service, "food": food}) == pytest.approx(tip, abs=0.006)


ABC = {"a": 9, "b": 2, "c": 1}


@pytest.mark.parametrize(
    ("name", "case", "tool", "expected", "notice"),
    [
        ("shoulder-range.fcl", {"chill": 10}, None, 69.72, "defuzzified exactly"),
        ("no-accu.fcl", {"chill": 2}, None, 51.62, "no ACCU"),
        ("no-method.fcl", {"chill": 2}, None, 37.73, "defuzzified exactly"),
        ("bent-side.fcl", {"chill": 2}, None, 38.63, "defuzzified exactly"),
        ("curve.fcl", {"chill": 2}, None, 37.41, ""),
        ("or-then-and.fcl", ABC, None, 77.12, "line 33: AND binds tighter"),
        ("or-then-and.fcl", ABC, "jfuzzylogic", 50, ""),
        ("equal-singletons.fcl", ABC, None, 65.38, '"l" and "m" of "y" are equal'),
        ("equal-singletons.fcl", ABC, "jfuzzylogic", 50, "They are merged"),
        ("nsum-singletons.fcl", ABC, None, 94.44, "NSUM"),
        ("nsum-singletons.fcl", ABC, "jfuzzylogic", 90.91, ""),
        ("padded_trimf.fis", {"a": 0}, None, 0.16333, ""),
        ("octave_centroid.fis", {"a": 0}, None, 0.16333, ""),
        ("octave_centroid.fis", {"a": 0}, "octave", 0.16660, ""),
    ],
)
def test_a_file_gives_its_tools_result_or_a_notice(name, case, tool, expected, notice, caplog):
    with caplog.at_level(logging.INFO, "kessler_tuner"):
        [output] = RuleBase(read_foreign(CASES / name, tool).systems)(**case).values()
    assert output == pytest.approx(expected, rel=2e-4)
    assert notice in caplog.text if notice else not caplog.text


def changed_case(name, tmp_path, *changes):
    text = (CASES / name).read_text(encoding="utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (tmp_path / name).write_text(text, encoding="utf-8")
    return RuleBase(read_foreign(tmp_path / name).systems)


@pytest.mark.parametrize("sign", [("(0, 0) (10, 1)", "trian 0 10 20"), ("BLOCK t", "BLOCK t // for jFuzzyLogic")])
def test_a_file_that_shows_its_tool_is_read_as_that_tool_reads_it(sign, tmp_path):
    assert changed_case("or-then-and.fcl", tmp_path, sign)(**ABC) == {"y": pytest.approx(50)}


@pytest.mark.parametrize(
    ("shape", "degree"),
    [
        ("gbell 4 1 0", 0.8),
        ("sigm -1 3", 1 / (1 + math.exp(-1))),
        ("gauss2 -1 9 0 2", math.exp(-0.5)),
        ("cosine 4 0", 0.5),
        ("Cosine 0 8", 0.5),
        ("dsigm 1 5 1 0", 0.0),
    ],
)
def test_the_shapes_of_fcl_take_their_numbers_in_their_tools_order(shape, degree, tmp_path):
    rules = changed_case("curve.fcl", tmp_path, ("gauss 0 4", shape))
    assert rules.evaluate({"chill": [2]})["burner"].strengths[0] == [pytest.approx(degree)]


def test_a_var_block_may_name_a_point_and_a_weight(tmp_path):
    block = ("FUZZIFY chill", "VAR\n knee : REAL := 3; half : REAL := 0.5; spare : REAL;\nEND_VAR FUZZIFY chill")
    uses = [("(3, 0.5)", "(knee, half)"), ("IS fierce", "IS fierce WITH half")]
    rules = changed_case("bent-side.fcl", tmp_path, block, *uses)
    assert rules.evaluate({"chill": [3]})["burner"].strengths == [[0.5], [pytest.approx(0.15)]]


@pytest.mark.parametrize("name", ["paper", "paper-mamdani"])
def test_an_export_for_jfuzzylogic_keeps_to_its_grammar(name, tmp_path, caplog):
    """It takes ACCU only in a rule block, RANGE only for an output, SUM for a plain sum, and no word as a name."""
    system = replace(load_agent(name).system(), name="sum", aggregation="sum")
    text = written(system, tmp_path / "rules.fcl", "jFuzzyLogic").read_text(encoding="utf-8")
    before, _, rule_block = text.partition("//")[0].partition("RULEBLOCK")
    assert "ACCU" not in before and "RANGE" not in before.partition("DEFUZZIFY")[0] and "DEFUZZIFY sum_2" in before
    assert ("ACCU : SUM;" in rule_block) == (name == "paper-mamdani")
    assert read_foreign(tmp_path / "rules.fcl").system() == system
    with caplog.at_level(logging.INFO, "kessler_tuner"):
        for_any = written(system, tmp_path / "rules.fcl").read_text(encoding="utf-8")
    suits_both = for_any.partition("//")[0] == text.partition("//")[0]
    assert suits_both == (name == "paper") == ("--tool jfuzzylogic" not in caplog.text)
