"""A user's code means what it does in plain Python, both compiled and exported, or else it is refused by line."""

import ctypes
import math
import random
import re
import textwrap
from dataclasses import replace

import pytest

import kessler_tuner
from kessler_agent.agent import agent_from_table
from kessler_agent.code import Code
from kessler_agent.controller import FuzzyController
from kessler_agent.files.agents import read_agent
from kessler_tuner import InputError
from kessler_tuner.runtime.compiler import stand_ins
from kessler_tuner.runtime.compiler.machine_code import CompiledError
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.exports.controller import check_export
from kessler_tuner.tasks.kessler.exports.parity import check_parity
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.sim.machine import CompiledController
from kessler_tuner.tasks.kessler.standalone import standalone_source

GAME = FAMILIES["field"](1)
HEAD = """\
import math, random
{numpy}
from kessler_agent import *
from kessler_agent.senses.routes import siege_at_end
WHOLES, MIXED = [3, 1, 2], [1, 1.5]
def twice(x):
    return 2 * x
@policy(systems=[], memory={{"result": 0.0, "trail": [1.0, 2.0, 3.0]}})
def own(world, ship, decision, forecast, intercepts, memory):
    memory.result = float(value(world, ship, decision, forecast, intercepts, memory, int(world.time / world.dt + 0.5)))
    return 0.0, 30.0, True, False
def value(world, ship, decision, forecast, intercepts, memory, case):
    xs, none, n = world.asteroids.x, world.mines.fuse, world.asteroids.count
"""
FIRST_LINE = HEAD.count("\n") + 1


def agent_of(*bodies):
    """Its policy works out each body in turn, one a frame."""
    text = HEAD.format(numpy="import numpy as np" if any("np." in body for body in bodies) else "")
    for case, body in enumerate(bodies):
        *lines, last = body.splitlines()
        text += f"    if case == {case}:\n" + textwrap.indent("\n".join([*lines, f"return float({last})\n"]), " " * 8)
    return agent_from_table({"name": "own", "policy": "own"}, Code((("mine.py", text + "    return 0.0\n"),)))


def outcomes(*bodies):
    """Of each body, compiled and in plain Python: its value, or the name of its error."""
    agent, found = agent_of(*bodies), []
    compiled, plain = CompiledController(agent), FuzzyController(agent)

    class Both:
        def actions(self, ship_state, game_state):
            try:
                compiled.actions(ship_state, game_state)
                ours = ctypes.c_double.from_buffer(compiled.seat.tables["memory"]).value
            except CompiledError as error:
                ours = re.match(r"mine.py, line \d+: (\w+)", str(error))[1]
            try:
                plain.actions(ship_state, game_state)
                theirs = plain.decision.memory.result
            except Exception as error:
                theirs = type(error).__name__
            found.append((ours, theirs))
            return 0.0, 30.0, False, False

    run_game(GAME.lasting(len(bodies) / 30), [Both()])
    return list(zip(bodies, found[: len(bodies)], strict=True))


def differing(results):
    return [(body, ours, theirs) for body, (ours, theirs) in results if ours != pytest.approx(theirs, nan_ok=True)]


VALUES = [
    *["min(intercepts.flight)", "len(forecast.born) + forecast.ends[-1] + intercepts.turn[-n]", "max(xs) - sum(xs)"],
    *["90.0 if not none else 10.0", "bool(xs) + any(none) + all(none) + any([x > 500 for x in xs])", "xs[0] in xs"],
    *["400.0 * 2**-n", "(-2) ** n + n**2 + 1.5**n", "~(n > 3) + (n << 3) + (-n >> 70) + -n // 3 + -n % 3"],
    *["len(xs * 2) + (xs + xs)[-1] + (2 * WHOLES + MIXED)[4]", "sorted(xs, reverse=True)[1] + xs.index(min(xs))"],
    *["sum(xs[1:-2:2]) + len(xs[50:]) + xs[WHOLES[0]]", "min([(x, i) for i, x in enumerate(xs)])[1]"],
    *["round(0.035 * n, 1) + round(n / 4)", 'min(float("inf"), math.nan, n) + max([1.0, math.nan, 2.5])'],
    "big = 2**53 + n // n\n(big > 2.0**53) + 2 * (2.0**53 == big) + 4 * (big in [2.0**53]) + 8 * ((n, 1) in [(n, 1)])",
    "old = memory.trail[:]\nmemory.trail[0] = 9\nold[0]",
    "memory.trail[1:] = memory.trail[:-1]\na, b, c = memory.trail\na + 10 * b + 100 * c",
    "near = []\nfor x, y in zip(xs, world.asteroids.y):\n    near.append(math.hypot(x, y))\nnear.sort()\nnear.pop()",
    "best = None\nfor x in none:\n    best = x\n(best == 3.0) + 2 * (not best) + 4 * (best is None)",
    "for x in none:\n    pass\nsum([x for x in xs])",
    "sum([x > 500 for x in xs])",
    "best = None\nfor x in xs:\n    if best is None or twice(x) < twice(best):\n        best = x\nbest + 0.0",
    "for i in range(n):\n    last = xs[i]\nlast",
    "decision.try_shot(0.0)\ny = forecast.y\ndecision.take_shot()\nlen(y) - forecast.count + decision.routes.crash_in",
]
ERRORS = {
    "UnboundLocalError": ["for x in none:\n    fuse = x\nfuse", "if n < 0:\n    some = [1.0]\nsome[0]"],
    "OverflowError": ["math.exp(100 * n)", "int(math.inf * n)", "math.ceil(math.inf * n)", "1e200**n"],
    "ValueError": ["math.log10(n - n)", "int(math.nan * n)", "min(none)", "1 << -n", "math.sin(math.inf * n)"],
    "ZeroDivisionError": ["0.0**-n", "n % (n - n)"],
    "IndexError": ["xs[-n - 1]", "forecast.x[forecast.count]", "none[0]", "xs[n * 10**17]", "memory.trail[3]"],
}


def test_ordinary_code_has_pythons_meaning():
    failing = {body: error for error, bodies in ERRORS.items() for body in bodies}
    results = outcomes(*VALUES, *failing)
    assert differing(results) == []
    assert {body: ours for body, (ours, _) in results if isinstance(ours, str)} == failing


def test_numpy_works_on_arrays_that_are_made_from_the_lists():
    scratch = "near = np.zeros(4)\nnear[-1] = np.mean(xs)\nnp.array(xs)[0] = 0.0\nnear.sum() + xs[0]"
    limited = "np.clip(WHOLES, 1.5, 2.5).sum() + np.clip(n, 0, 0.25) + np.interp(n, [0, 99], [1.0, 0.5])"
    results = outcomes("np.min(np.abs(np.array(xs) - ship.x))", "np.hypot(n, 3) + np.argmin(xs[1:])", scratch, limited)
    assert differing(results) == [] and not any(isinstance(ours, str) for _, (ours, _) in results)


def test_what_is_too_large_fails_with_its_line_and_never_wraps_round():
    bodies = ["n * 10**18 % 7", "n**20 % 7", "3 ** (4 * n) % 7", "(1 << 7 * n) % 7", "len([0.0, 0.0] * (2**62 + n))"]
    assert [ours for _, (ours, _) in outcomes(*bodies)] == ["OverflowError"] * len(bodies)


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("np.min(np.abs(xs - ship.x))", "A list is not an array"),
        ("xs.min()", 'This list has no "min"'),
        ("counts = [0] * 3; counts[0] += 0.5; memory.result = counts[0]\n0", "cannot hold float64"),
        ("np.empty(3)[0]", '"empty" cannot be compiled'),
        ("np.array(xs)[np.arange(99)][0]", "Indexing cannot be compiled"),
        ("(np.sqrt(n) > 1) + (np.sqrt(n) > 2)", "differs between NumPy and Python"),
        ("random.random()", '"random" cannot be compiled'),
        ("sorted(xs, key=lambda x: WHOLES[int(x)])[0]", "key="),
        ("len(range(ship.x))", "float64"),
        ("decision.routes.forecast.count", 'There is no "forecast" in routes'),
        ("decision.forecast.meetings.count", 'There is no "meetings" in forecast'),
        ("siege_at_end(decision.routes, world, ship)", "private"),
    ],
)
def test_what_would_differ_or_be_unsafe_is_refused_by_line(body, advice):
    with pytest.raises(InputError, match=f"mine.py, line {FIRST_LINE + 1}: .*{re.escape(advice)}"):
        check_export(agent_of(body), [GAME])


def expression(dice, kind, depth):
    leaves = {
        "whole": ["n", "-n", "0", "2", "-3", "len(none)", "ship.bullets", "True"],
        "real": ["ship.x", "world.time", "0.0", "-0.5", "2.5", "1e300", "math.inf", "math.nan"],
        "list": ["xs", "none", "intercepts.flight", "forecast.ends", "memory.trail", "MIXED"],
    }
    forms = {
        "whole": [
            *(f"(W {sign} W)" for sign in ("+", "-", "*", "//", "%", "&", "|", "^", ">>", "<", "==", "and")),
            *["-W", "~W", "abs(W)", "len(L)", "(not L)", "any(L)", "(R in L)", "(R <= W)", "max(W, W)"],
            *(f"{name}(R)" for name in ("int", "round", "math.floor", "math.ceil", "bool")),
        ],
        "real": [
            *(f"(R {sign} {other})" for sign in ("+", "*", "/", "//", "%") for other in "RW"),
            *["(abs(R) ** R)", "(R**W)", "(W / W)", "L[W]", "min(L)", "max(L)", "sum(L)", "min(R, R)", "round(R, 2)"],
            *["(R if L else R)", "(R or R)", "math.hypot(R, R)", "math.atan2(R, R)"],
            *(f"math.{name}(R)" for name in ("sqrt", "exp", "log", "cos", "acos", "tanh")),
        ],
        "list": ["L[W:]", "L[:W]", "L[::-1]", "(L + L)", "(L * (W % 3))", "[x * 2 for x in list(L) if x > 400]"],
    }
    if depth == 0:
        return f"({dice.choice(leaves[kind])})"
    kinds = {"W": "whole", "R": "real", "L": "list"}
    form = dice.choice(forms[kind])
    return re.sub("[WRL]", lambda found: expression(dice, kinds[found[0]], dice.randrange(depth)), form)


def test_generated_code_has_pythons_meaning():
    dice = random.Random(0)
    results = outcomes(*(expression(dice, dice.choice(["whole", "real", "real"]), 3) for _ in range(40)))
    comparable = [(body, found) for body, found in results if found[0] != "OverflowError"]
    assert differing(comparable) == [] and len(comparable) > 30


def test_hypot_and_round_are_pythons_to_the_last_bit():
    dice = random.Random(0)
    for _ in range(5_000):
        x, y, half = dice.uniform(-900, 900), dice.uniform(-900, 900), dice.randrange(-9_999, 9_999) / 200
        assert (stand_ins.hypot(x, y), stand_ins.round_to(half, 2)) == (math.hypot(x, y), round(half, 2))


def test_a_policy_reads_nothing_of_the_game_before():
    text = """
from kessler_agent import policy
@policy(systems=[])
def own(world, ship, decision):
    left = len(decision.forecast.x) + decision.intercepts.count + decision.routes.crash_in + decision.gun.x
    decision.scout()
    return 0.0, 0.0, left == 0.0, False
"""
    agent = agent_from_table({"name": "own", "policy": "own"}, Code((("mine.py", text),)))
    assert play_games([agent], [Match(GAME.lasting(1.0))] * 2, Engine()).table["shots"].tolist() == [[1, 1]]


COUNTING = """
from kessler_agent import ship_sense
@ship_sense
def mine(world, ship):
    return ship.x + 1.0 if world.time < 0.5 else {later}
"""
RULES = """
code = "mine.py"
policy = "paper"
[systems.favorability]
inference = "tsk"
rules = ["IF mine IS low THEN favorability IS more", "IF mine IS NOT low THEN favorability IS less"]
inputs.mine = { range = [0, 1], terms.low = [0, 0, 1] }
output = { range = [0, 1], terms = { less = 0, more = 1 } }
"""


def agent_file(folder, later):
    (folder / "mine.py").write_text(COUNTING.format(later=later), encoding="utf-8")
    (folder / "agent.toml").write_text(RULES, encoding="utf-8")
    return folder / "agent.toml"


def test_a_sense_that_differs_is_found_even_if_the_rules_hide_it(tmp_path):
    agent = read_agent(agent_file(tmp_path, "7.0"))
    other = replace(agent, code=Code((("mine.py", COUNTING.format(later="8.0")),)))
    check_parity(agent, standalone_source(agent), [GAME.lasting(1.0)])
    with pytest.raises(InputError, match=r'at 0\.5\d s, the sense "mine" is 7 when compiled, and 8 when exported'):
        check_parity(agent, standalone_source(other), [GAME])


def test_code_that_would_play_differently_is_neither_exported_nor_tuned(tmp_path):
    path, cause = agent_file(tmp_path, "world.asteroids.count**30 % 7"), "only when compiled: mine.py, line 5: Overflow"
    with pytest.raises(InputError, match=cause):
        kessler_tuner.export(path, "controller", tmp_path / "out.py")
    with pytest.raises(InputError, match=cause):
        kessler_tuner.tune({"agent": path, "trials": 4, "population": 4}, tmp_path / "run", jobs=1)
    assert not (tmp_path / "out.py").exists() and not list(tmp_path.glob("run/*.toml"))
