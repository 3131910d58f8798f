"""Every game plays as it would alone, whatever an earlier one has left in the controller's variables."""

import json
import sys
from pathlib import Path

import pytest

from kessler_tuner import InputError, evaluate
from kessler_tuner.tasks.kessler.engines.games import Engine, Match, play_games
from kessler_tuner.tasks.kessler.players import load_player
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

SOLO, DUEL = (Match(FAMILIES[name](1).lasting(0.7)) for name in ("field", "field-duel"))
PILOT = """
class Pilot:
    def actions(self, ship, game):
        return 0, 0, ship["can_fire"] and count() <= 2, False
"""
COUNTERS = {  # Each defines count(), which gives 1, 2, 3 and so on.
    "global": "N = 0\ndef count():\n    global N\n    N += 1\n    return N",
    "new global": "def count():\n    globals()['N'] = globals().get('N', 0) + 1\n    return N",
    "shared list": "from helper import SEEN\nimport helper\ncount = lambda: SEEN.append(1) or len(helper.SEEN)",
    "late module": "def count():\n    import helper\n    helper.SEEN.append(1)\n    return len(helper.SEEN)",
    "late relative": "def count():\n    from . import helper\n    helper.SEEN.append(1)\n    return len(helper.SEEN)",
    "class": "class A:\n    n = 0\nclass B(A): pass\ndef count():\n    A.n += 1\n    return B.n",
    "default": "class A:\n    f = staticmethod(lambda seen=[]: seen.append(1) or len(seen))\ncount = lambda: A.f()",
    "closure": "def make(n):\n  def f():\n    nonlocal n\n    return (n := n + 1)\n  return f\ncount = make(0)",
    "function": "def count():\n    count.n = getattr(count, 'n', 0) + 1\n    return count.n",
    "view": "import numpy\nALL = numpy.zeros(4)\nEND = ALL[2:]\ndef count():\n    END[0] += 1\n    return ALL[2]",
    "library": "import queue\nQ = queue.Queue()\ndef count():\n    Q.put(1)\n    return Q.qsize()",
    "enum": "import enum\nE = enum.Enum('E', 'A')\nN = {E.A: 0}\ndef count():\n    N[E.A] += 1\n    return N[E.A]",
    "singleton": "class A:\n    one, n = None, 0\n    def __new__(c):\n        c.one = c.one or super().__new__(c)\n"
    "        return c.one\nA()\ndef count():\n    A().n += 1\n    return A().n",
    "attribute dict": "class A(dict): pass\nD = A(n=0)\nD.__dict__ = D\ndef count():\n    D.n += 1\n    return D['n']",
    "globals": "G, N = globals(), 0\ndef count():\n    G['N'] += 1\n    return N",
    "stateless": "import abc, re, threading\nclass A(abc.ABC):\n    of = [re.compile(''), threading.Lock()]\n"
    "count = lambda: A.of.append(1) or len(A.of) - 2",
}
CACHE = "import functools\nseen = functools.cache(lambda: [])\ncount = lambda: seen().append(1) or len(seen())"
GENERATOR = "G = (n + 1 for n in range(99))\ndef count():\n    return next(G)"
QUEUE = "import queue\nQ = queue.SimpleQueue()\ncount = lambda: Q.put(1) or Q.qsize()"
KEYS = "D = {}\nK = D.keys()\ncount = lambda: D.update({len(D): 1}) or len(K)"


def saved(folder, source):
    (folder / "helper.py").write_text("SEEN = []", encoding="utf-8")
    (folder / "pilot.py").write_text(f"open('loads.txt', 'a').write('x')\n{source}{PILOT}", encoding="utf-8")
    return load_player(folder / "pilot.py")


def shots(player, matches, engine="kessler"):
    scores = play_games([player], matches, Engine(engine, compiled=engine == "fast"))
    assert not scores.errors
    return scores.table[0]["shots"].tolist()


@pytest.mark.parametrize("kind", COUNTERS)
def test_each_ship_of_each_game_has_its_own_variables_and_the_file_runs_once(tmp_path, kind):
    player = saved(tmp_path, COUNTERS[kind])
    assert shots(player, [SOLO, SOLO, DUEL, DUEL._replace(rival=player, side=1)]) == [2, 2, 2, 2]
    assert (tmp_path / "loads.txt").read_text(encoding="utf-8") == "x"


@pytest.mark.parametrize("source", [CACHE, GENERATOR, QUEUE, KEYS], ids=["cache", "generator", "queue", "keys"])
def test_what_cannot_be_copied_still_starts_anew(tmp_path, source):
    assert shots(saved(tmp_path, source), [SOLO] * 3, "fast") == [2, 2, 2]


def test_workers_give_each_game_its_own_variables(tmp_path):
    saved(tmp_path, COUNTERS["global"])
    games = [{**SOLO.scenario.arguments, "seed": seed} for seed in range(5)]
    (tmp_path / "games.json").write_text(json.dumps(games), encoding="utf-8")
    assert evaluate(tmp_path / "pilot.py", scenarios=tmp_path / "games.json", jobs=2).games["shots"].tolist() == [2] * 5


def test_a_module_that_the_caller_has_imported_is_left_alone(tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text("SEEN = []", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    import helper

    helper.SEEN += [1, 1, 1]
    found = shots(saved(tmp_path, COUNTERS["shared list"]), [SOLO] * 2)
    assert (found, sys.modules.pop("helper"), helper.SEEN) == ([2, 2], helper, [1, 1, 1])


@pytest.mark.parametrize("kind", ["global", "class", "default", "closure", "view"])
def test_a_notebooks_class_or_instance_plays_alike_each_time_and_its_variables_stay(kind):
    notebook = {"__name__": "__main__", "unrelated": (n for n in range(3))}
    exec(COUNTERS[kind] + PILOT, notebook)
    for given in (notebook["Pilot"], notebook["Pilot"]()):
        assert shots(load_player(given), [SOLO, SOLO, DUEL]) == [2, 2, 2]
    assert notebook["count"]() == 1


def test_a_notebooks_generator_is_refused():
    exec(GENERATOR + PILOT, notebook := {"__name__": "__main__"})
    with pytest.raises(InputError, match=r"generator.*Save it in a \.py file"):
        shots(load_player(notebook["Pilot"]), [SOLO])


def test_a_function_imported_from_random_follows_the_games_seed(tmp_path):
    source = "import random\nfrom random import getstate\ncount = lambda: 9 * (getstate() == random.getstate())"
    assert shots(saved(tmp_path, source), [SOLO]) == [0]


def test_an_input_that_a_simulation_was_given_on_loading_is_kept(tmp_path):
    pytest.importorskip("skfuzzy")
    source = (Path(__file__).parents[1] / "fixtures/controllers/many_systems.py").read_text(encoding="utf-8")
    source = source.partition("def three")[0] + "MINING.input['crowd'] = 10\n"
    source += "def count():\n    MINING.compute()\n    return 9 * (MINING.output['mine'] < 0.5)"
    assert shots(saved(tmp_path, source), [SOLO] * 2, "fast") == [8, 8]
