"""The spaces of a user's scikit-fuzzy terms, and of genes."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kessler_agent.files.agents import check_agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.universe import on_universe
from kessler_spaces.audit import sampled_problems
from kessler_spaces.files import SpaceSettings
from kessler_spaces.space import Space
from kessler_spaces.terms import variables
from kessler_tuner import InputError
from kessler_tuner.api.studies import read_study
from kessler_tuner.api.tuning import prepare
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.tasks.kessler.controllers.genes import Setup
from kessler_tuner.tasks.kessler.own_controllers import own_space
from kessler_tuner.tasks.kessler.players import load_player

pytest.importorskip("skfuzzy")
CASES = Path(__file__).parents[1] / "fixtures" / "controllers"
COURSEWORK = CASES.parent / "coursework"


def space_of(spec, **setup):
    player, study = load_player(spec, Setup(**setup)), read_study({"agent": "paper"}, {})
    return player, Space(player.agent, *own_space(player, study, study.space()[0]))


def anywhere(space, count):
    points = np.random.default_rng(0).uniform(-0.2, 1.2, (count, len(space.start)))
    return space.decode(points.clip(0.0, 1.0))


@pytest.mark.parametrize("name", ["two_systems", "three_points", "many_systems"])
def test_every_point_keeps_words_true_inputs_covered_and_shared_variables_one(name):
    player, space = space_of(CASES / f"{name}.py")
    assert space.decode(space.start[None]) == [player.agent] and space.holds_start
    for agent in anywhere(space, 12):
        inputs = {}
        for system, start in zip(agent.systems, player.agent.systems, strict=True):
            for (_, variable), (_, before) in zip(variables(system), variables(start), strict=True):
                assert not sampled_problems(variable, before)
            for each in system.inputs:
                assert inputs.setdefault(each.name, each) == each
                assert np.max([on_universe(term, each.universe) for term in each.terms.values()], axis=0).all()
            assert all(any(on_universe(term, system.output.universe)) for term in system.output.terms.values())
        assert all(
            agent.system(a).output.terms == agent.system(b).output.terms for a, b in player.links.outputs.items()
        )


def test_no_term_leaves_a_universe_that_stops_short_of_its_corners():
    _, space = space_of(CASES / "three_points.py")
    for agent in space.decode(np.array([np.zeros_like(space.start), np.ones_like(space.start)])):
        for _, variable in (each for system in agent.systems for each in variables(system)):
            assert all(any(on_universe(term, variable.universe)) for term in variable.terms.values())


def test_mirror_images_stay_so_and_a_coarse_universe_is_refined():
    player, space = space_of(CASES / "three_points.py")
    assert len(player.agent.system("turn").inputs[1].universe) == 3
    for agent in anywhere(space, 5):
        angle, turn = agent.system("turn").inputs[1], agent.system("turn").output
        assert len(angle.universe) > 100
        for terms in (angle.terms, turn.terms):
            assert terms["NM"] == tuple(-x for x in reversed(terms["PM"])) == tuple(round(x, 4) for x in terms["NM"])


def test_genes_that_are_corners_stay_in_order_and_the_others_move_freely():
    bounds = [[-180, 180]] * 9 + [[0.5, 5]]
    player, space = space_of(CASES / "gene_objects.py", genes={"chromosome": {"start": "WINNER", "bounds": bounds}})
    assert player.genes[0].form == "easyga" and space.holds_start
    genomes = [list(agent.constants.values()) for agent in anywhere(space, 50)]
    assert all(each[k : k + 3] == sorted(each[k : k + 3]) for each in genomes for k in (0, 3, 6))
    assert any(each[2] > each[3] for each in genomes) and np.ptp(genomes, axis=0)[[2, 3, 4, 5, 6, 9]].all()
    [agent] = anywhere(space, 1)
    assert replace(player, agent=agent).build().controller.gain == agent.constants["chromosome.9"]


ODD = """
class Odd:
    def __init__(self, on, table=None, rows=((1, 2), (3, 4))):
        self.turn = table.pop("turn") if on else 0
        self.push = rows[1, 0] if on else 0
    def actions(self, ship, game):
        return self.push, self.turn, False
"""


def test_genes_of_any_layout_are_tuned(tmp_path):
    (tmp_path / "odd.py").write_text(ODD, encoding="utf-8")
    table = {"start": {"turn": 5, "kept": 7, "name": "x"}, "bounds": {"turn": [0, 9, 1]}}
    genes = {"table": table, "rows": {"bounds": [0, 5], "form": "array"}}
    player, space = space_of(tmp_path / "odd.py", arguments={"on": True}, genes=genes)
    assert list(player.agent.constants) == ["table.turn", "rows.0.0", "rows.0.1", "rows.1.0", "rows.1.1"]
    for agent in anywhere(space, 2):
        assert replace(player, agent=agent).build().controller.turn == agent.constants["table.turn"]


@pytest.mark.parametrize(
    ("genes", "message"),
    [
        ({"gene": {"bounds": [0, 1]}}, "Its arguments are: chromosome"),
        ({"chromosome": {"bounds": [0, 1]}}, "Give a start"),
        ({"chromosome": {"start": "WINER", "bounds": [0, 1]}}, "Use one of: WINNER"),
        ({"chromosome": {"start": "WINNER", "bounds": [0, 1]}}, "chromosome.0 is -180"),
        ({"chromosome": {"start": "WINNER", "bounds": [[0, 1]]}}, "a pair for each of its 10 items"),
        ({"chromosome": {"start": [1, 2], "bounds": [0, 3]}}, "Running it raised"),
    ],
)
def test_bad_genes_are_refused(genes, message):
    with pytest.raises(InputError, match=message):
        load_player(CASES / "gene_objects.py", Setup(genes=genes))


@pytest.mark.parametrize(
    ("said", "sizes"),
    [({}, (1, 4_800, 200.0)), ({"trials": 48, "games": 3}, (3, 48, None)), ({"time": 9}, (1, 200_000, 9))],
)
def test_a_study_of_genes_is_as_small_as_a_python_controller_needs_unless_it_says(said, sizes, tmp_path):
    table = {"agent": CASES / "genome.py", "genes": {"genes": {"bounds": [0, 1]}}, "validation_games": 30, **said}
    study = prepare(read_study(table, {}), tmp_path, Workers(1), print).task.study
    assert (study.settings.games, study.settings.trials, study.settings.time) == sizes
    assert "validation_games" in study.explicit and (not sizes[2] or "test_games" not in study.explicit)


@st.composite
def sampled_variables(draw):
    """Terms that overlap, touch or leave gaps, on a universe that may be too coarse for them."""
    terms = {}
    for peak in draw(st.sets(st.integers(-5, 5), min_size=2, max_size=4)):
        left, right = draw(st.sampled_from([7, 10, 20, 33, 80])), draw(st.sampled_from([7, 10, 20, 33, 80]))
        terms[f"t{peak + 5}"] = [10 * peak - left, 10 * peak, 10 * peak + right]
    return {"range": [-50, 50], "universe": draw(st.sampled_from([8, 21, 101])), "terms": terms}


@st.composite
def agents(draw):
    x, y, output = draw(sampled_variables()), draw(sampled_variables()), draw(sampled_variables())
    forms = st.sampled_from(["x IS {} AND y IS {}"] * 4 + ["x IS NOT {} AND y IS {}", "x IS {} OR y IS {}"])
    pairs = draw(st.lists(st.sampled_from(list(itertools.product(x["terms"], y["terms"]))), min_size=2, unique=True))
    rules = [
        f"IF {draw(forms).format(*each)} THEN z IS {draw(st.sampled_from(list(output['terms'])))}" for each in pairs
    ]
    output["default"] = float("nan")
    system = {"inference": "mamdani", "rules": rules, "inputs": {"x": x, "y": y}, "output": output}
    return check_agent({"systems": {"z": system}})


def has_output(agent, cases):
    return np.isfinite(RuleBase(agent.systems).evaluate(cases)["z"].output)


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(start=agents(), keep_meaning=st.booleans())
def test_no_point_of_any_sampled_agents_space_opens_a_gap(start, keep_meaning):
    try:
        space = Space(start, SpaceSettings(keep_meaning=keep_meaning))
    except InputError:
        assume(False)
    x, y = np.random.default_rng(0).integers(-100, 101, (2, 150)) / 2.0
    cases = {"x": x.tolist(), "y": y.tolist()}
    covered = has_output(start, cases)
    for agent in anywhere(space, 3):
        assert has_output(agent, cases)[covered].all()


def test_outer_feet_move_only_outwards_and_the_rest_move_freely():
    _, space = space_of(COURSEWORK / "shrinking_cover.py")
    shapes = np.array([agent.system().inputs[0].terms["left"] for agent in anywhere(space, 40)])
    assert shapes[:, 2].min() == 200 < shapes[:, 2].max()
    assert shapes[:, 1].min() < 90 < shapes[:, 1].max()


GENES = """
import numpy as np
import skfuzzy as fuzz
from skfuzzy import control as ctrl

class Pilot:
    def __init__(self, genes=(0.6, 0.4, 0.9)):
        a, b, c = {corners}
        self.x, y = ctrl.Antecedent(np.linspace(0, 1, 101), "x"), ctrl.Consequent(np.linspace(0, 1, 11), "y")
        self.x["low"] = fuzz.trimf(self.x.universe, [0, 0, a])
        self.x["high"] = fuzz.trimf(self.x.universe, [b, (b + c) / 2, c])
        y.automf(names=["low", "high"])
        self.system = ctrl.ControlSystem([ctrl.Rule(self.x[each], y[each]) for each in y.terms])
    def actions(self, ship, game):
        return 0, 0, False
"""


@pytest.mark.parametrize("corners", ["genes", "genes[0] ** 3 + 0.3, genes[1] * (genes[2] + 0.1), genes[2]"])
def test_no_genes_open_a_gap_whether_or_not_corners_are_linear_in_them(corners, tmp_path):
    (tmp_path / "genes.py").write_text(GENES.format(corners=corners), encoding="utf-8")
    player, space = space_of(tmp_path / "genes.py", genes={"genes": {"bounds": [0, 1]}})
    trials = anywhere(space, 30)
    for agent in trials:
        terms = replace(player, agent=agent).build().controller.x.terms.values()
        assert np.max([term.mf for term in terms], axis=0)[:90].all()
    assert len({tuple(agent.constants.values()) for agent in trials}) > 15
