import io
import json
import re
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import pytest
from tests.report.conftest import cut_off, laid_out

from kessler_tuner import InputError, infer, replay
from kessler_tuner.tasks.kessler.players import load_agent

AHEAD, BEHIND = (500, 600, 1), (500, 100, 4)  # By the paper's rules the first is far the better target.
OWN_CONTROLLER = """
class Own:
    rule_base = "curve.toml"

    def actions(self, ship, game):
        return self.rule_base(x=8)["y"], 0.0, False, 1 / (game["frame"] - %d) > 9
"""
STEADFAST = """
from kessler_agent import policy

@policy(systems=["push"])
def steadfast(world, ship, decision, target, push):
    if target.number < 0:
        decision.choose(1)
    return push.about(0), 0.0, False, False
"""
STEADFAST_RULES = """
code = "mine.py"
policy = "steadfast"
[systems.push]
inference = "tsk"
rules = ["IF size IS big THEN push IS high", "IF size IS NOT big THEN push IS low"]
inputs.size = { range = [1, 4], terms.big = [1, 4, 4] }
output = { range = [-100, 100], terms = { low = 0, high = 100 } }
"""
RUNNER_UPS_RING = """() => {
  const { arena, frame } = replay, decision = replay.decisionAt(frame), { scale, left, bottom } = arena.fit(frame);
  const { x, y, radius } = arena.body(decision.runnerUp, decision, frame);
  return { x: left + (x + radius) * scale + RUNNER_UP_RING, y: bottom - y * scale };
}"""

pytestmark = pytest.mark.slow


def click_at(page, x, y):
    box = page.locator("#arena").bounding_box()
    scale = min(box["width"] / 1000, box["height"] / 800)
    page.mouse.click(box["x"] + box["width"] / 2 + (x - 500) * scale, box["y"] + box["height"] / 2 - (y - 400) * scale)


def bars(page, kind):
    return [float(text.strip("%")) for text in page.locator(f".system >> nth=0 >> .bar.{kind}").all_inner_texts()]


def test_the_scrubber_the_buttons_and_the_keys_move_through_the_game(visit, tmp_path):
    (tmp_path / "duel.toml").write_text(
        "num_asteroids = 6\nseed = 2\ntime_limit = 4\nship_states = [{position = [300, 400]}, {position = [700, 400]}]",
        encoding="utf-8",
    )
    page = visit(replay("marksman", tmp_path / "r.html", scenarios=tmp_path / "duel.toml", rival="paper"), "#1")

    def frame():
        return int(page.inner_text("#clock").split()[-1])

    def picture():
        return page.evaluate("document.getElementById('arena').toDataURL()")

    assert frame() == 30
    before = picture()
    page.fill("#scrubber", "60")
    assert page.inner_text("#clock") == "2.00 s · frame 60" and picture() != before
    assert page.inner_text("#reason").startswith(("Targets a ", "Aims its next shot at a "))
    for key, expected in [("ArrowRight", 61), ("Shift+ArrowLeft", 31), ("ArrowLeft", 30), ("End", 121), ("Home", 0)]:
        page.keyboard.press(key)
        assert frame() == expected
    page.click("#forward")
    assert frame() == 1
    page.wait_for_url("**#0.033")
    before = picture()
    page.click("#closer")
    assert picture() != before and page.inner_text(".running >> nth=0") == "0 hits · 3 lives"
    page.focus("#forward")
    page.keyboard.press("Space")
    assert frame() == 2 and page.inner_text("#play") == "Play"
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#link")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == f"{(tmp_path / 'r.html').as_uri()}#0.067"
    page.click("h1")
    page.keyboard.press("Space")
    page.locator("#clock").filter(has_not_text="frame 2").wait_for()
    page.click("#play")
    paused = frame()
    page.wait_for_timeout(200)
    assert frame() == paused > 2 and page.inner_text("#play") == "Play"


def test_a_scorecards_duel_reads_on_a_screen_a_phone_and_paper(visit, tmp_path):
    page = visit(replay("champion", tmp_path / "r.html", scenarios="mixed-duel:3", rival="rammer"))
    with page.expect_download() as saved:
        page.click("#transcript")
    assert re.search(r"\n +Fires because .*\(rule \d+.*\[fire is ", saved.value.path().read_text(encoding="utf-8"))
    page.evaluate("replay.show(replay.game.decisions.find((each) => Array.isArray(each.runnerUp)).frame)")
    for layout in (1280, 390, "print"):
        with laid_out(page, layout):
            assert cut_off(page, "header, .decision, #reason, .system, .stage, .controls") == []

    # In each column, the baseline and the bars add up to the total.
    rows = [row.locator("td b").all_inner_texts() for row in page.locator(".scorecard >> nth=0").locator("tr").all()]
    baseline = load_agent("champion").system("priority").output.baseline
    for column in zip(*rows[1:], strict=True):
        *points, total = (float(text.replace("−", "-")) for text in column)
        assert points and baseline + sum(points) == pytest.approx(total, rel=0.01)

    with laid_out(page, 390):
        page.click("#arena", position=page.evaluate(RUNNER_UPS_RING))
        assert page.inner_text("#why-not").startswith("The runner-up, a fragment still to come, is not chosen")
        box = page.locator("#asked").bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= page.viewport_size["height"]


def test_a_decision_that_keeps_its_target_amends_the_one_that_chose_it(visit, scenario_file, tmp_path):
    (tmp_path / "mine.py").write_text(STEADFAST, encoding="utf-8")
    (tmp_path / "agent.toml").write_text(STEADFAST_RULES, encoding="utf-8")
    log, game = io.StringIO(), scenario_file(BEHIND, AHEAD)
    page = visit(replay(tmp_path / "agent.toml", tmp_path / "r.html", scenarios=game, log=log), "#0.5")
    assert page.locator("#reason b").all_inner_texts() == ["Targets a size-1 asteroid", "Sets push to high"]
    assert "targeting the asteroid at (500.00, 600.00)" in log.getvalue().splitlines()[-1]


def test_clicking_an_asteroid_says_why_it_was_not_chosen(visit, scenario_file, tmp_path):
    page = visit(replay("paper", tmp_path / "r.html", scenarios=scenario_file(BEHIND, AHEAD)))
    target = infer("paper", {"distance": 200, "size": 1, "orientation": 0})
    other = infer("paper", {"distance": 300, "size": 4, "orientation": 180})
    assert page.inner_text("#mode").lower() == "attacking"
    assert "Targets a size-1 asteroid because " in page.inner_text("#reason")
    assert bars(page, "strength") == pytest.approx([strength for _, strength in target.rules], abs=0.006)
    assert bars(page, "share") == pytest.approx([100 * strength / 3 for _, strength in target.rules], abs=0.6)

    click_at(page, *BEHIND[:2])
    outputs = [f"{each.outputs['favorability']:.3g}" for each in (other, target)]
    assert "2nd of 2, and its favorability is {} against the target’s {}.".format(*outputs) in page.inner_text(
        "#why-not"
    )
    assert bars(page, "strength") == pytest.approx([strength for _, strength in other.rules], abs=0.006)
    click_at(page, *AHEAD[:2])
    assert page.inner_text("#why-not") == "This is the target."
    page.keyboard.press("n")
    assert "2nd of 2" in page.inner_text("#why-not")
    page.keyboard.press("Escape")
    assert not page.is_visible("#why-not")


def test_the_sense_blamed_is_the_one_that_differs(visit, scenario_file, tmp_path):
    page = visit(replay("paper", tmp_path / "r.html", scenarios=scenario_file((300, 400, 1), (700, 400, 4))))
    click_at(page, 700, 400)
    assert page.inner_text("#why-not").startswith(
        "The runner-up is not chosen because it is of size 4, against 1 for the target (rule "
    )


def test_a_threat_is_explained_without_the_rules(visit, scenario_file, tmp_path):
    page = visit(replay("paper", tmp_path / "r.html", scenarios=scenario_file((580, 400, 1), AHEAD)))
    click_at(page, *AHEAD[:2])
    assert page.inner_text("#mode").lower() == "defensive"
    assert "This one is 200 px away, and the target 80 px" in page.inner_text("#why-not")


def test_the_timeline_marks_deaths_mines_and_modes(visit, scenario_file, tmp_path):
    marksman = load_agent("marksman")
    mine = marksman.system("mine")
    always = replace(mine.output, default=1.0, terms=dict.fromkeys(mine.output.terms, 1.0))
    agent = replace(marksman.with_system(replace(mine, output=always)), zones={"threat": 100.0, "targeting": 200.0})
    game = scenario_file((500, 380, 1), (100, 100, 4), lives=2, mines_remaining=1)
    page = visit(replay(agent, tmp_path / "r.html", scenarios=game))
    marks = [mark.get_attribute("title") for mark in page.locator("#events button").all()]
    assert sorted(marks) == ["A size-1 asteroid hits marksman at 0.00 s.", "marksman lays a mine at 0.00 s."]
    one, other = (mark.bounding_box() for mark in page.locator("#events button").all())
    assert abs(one["y"] - other["y"]) >= one["height"] and page.is_visible(".account")
    strip = page.evaluate("[...document.getElementById('modes').getContext('2d').getImageData(0, 0, 21, 1).data]")
    assert strip[:3] == [0xD5, 0x5E, 0x00] != strip[80:83]


def test_the_death_that_ends_the_game_is_marked(visit, scenario_file, tmp_path):
    page = visit(replay("paper", tmp_path / "r.html", scenarios=scenario_file((500, 380, 1), BEHIND, lives=1)))
    assert page.locator("#events button").all_inner_texts() == ["✕"]
    page.keyboard.press("End")
    assert page.inner_text(".running") == "1 hit · 0 lives" and page.inner_text("#status") == "asteroids 1"


def test_a_dense_game_keeps_the_best_asteroids_and_says_so(visit, scenario_file, tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("kessler_tuner.tasks.kessler.replay.page"), "MAX_SHOWN", 1)
    page = visit(replay("paper", tmp_path / "r.html", scenarios=scenario_file(BEHIND, AHEAD, (300, 400, 1))))
    click_at(page, *BEHIND[:2])
    assert "not among the best 1 of 3" in page.inner_text("#why-not")


def test_names_appear_as_text(visit, scenario_file, tmp_path, markup):
    agent = replace(load_agent("paper"), name=markup)
    page = visit(replay(agent, tmp_path / "r.html", scenarios=scenario_file(AHEAD, name=markup)))
    assert page.inner_text("h1") == page.title() == f"{markup} in {markup}"
    assert page.locator("img").count() == 0


def test_a_users_controller_shows_its_rule_base(visit, scenario_file, tune_curve, tmp_path):
    (tmp_path / "own.py").write_text(OWN_CONTROLLER % -1, encoding="utf-8")
    page = visit(replay(f"{tmp_path / 'own.py'}:Own", tmp_path / "r.html", scenarios=scenario_file(BEHIND)))
    assert page.inner_text("#reason").startswith("Sets y to high because x is high (8) (rule 2).")
    assert bars(page, "strength") == [0.2, 0.8] and "thrust 80 " in page.inner_text("#action")


def test_a_failing_controller_is_named_with_its_frame_and_gets_a_page(visit, scenario_file, tune_curve, tmp_path):
    (tmp_path / "own.py").write_text(OWN_CONTROLLER % 5, encoding="utf-8")
    with pytest.raises(InputError, match=r"(?s)own.py:Own: .*frame 5.*ZeroDivisionError"):
        replay(f"{tmp_path / 'own.py'}:Own", tmp_path / "r.html", scenarios=scenario_file(BEHIND))
    page = visit(tmp_path / "r.html", "#9")
    assert "ZeroDivisionError" in page.inner_text("#failure") and page.inner_text("#clock").endswith("frame 5")


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [("best.toml", {}, "ends in .html"), ("r.html", {"side": 1}, "--side"), ("r.html", {"rival": "paper"}, "one ship")],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, out, options, message):
    with pytest.raises(InputError, match=message):
        replay("paper", tmp_path / out, **options)
    assert list(tmp_path.iterdir()) == []


def test_the_command_prints_the_text_log(scenario_file, tmp_path):
    words = ["replay", "paper", "--scenarios", scenario_file(AHEAD), "--out", tmp_path / "r.html", "--log", "-"]
    done = subprocess.run([sys.executable, "-m", "kessler_tuner", *words], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("[  0.000 s] attacking: targeting the asteroid at (500.00, 600.00), firing;")
    assert (tmp_path / "r.html").exists()


@pytest.mark.parametrize(
    ("rival", "names"), [("champion", ["pink champion", "blue champion"]), ("champion-1", ["champion-1", "champion"])]
)
def test_two_agents_of_one_name_are_told_apart(rival, names, tmp_path):
    duel = tmp_path / "duel.json"
    ships = [{"position": [100, 100]}, {"position": [500, 400]}]
    duel.write_text(json.dumps({"num_asteroids": 1, "time_limit": 0.1, "ship_states": ships}), encoding="utf-8")
    page = replay("champion", tmp_path / "page.html", scenarios=duel, side=1, rival=rival).read_text(encoding="utf-8")
    assert re.findall(r"</i> <b>(.*?)</b>", page) == names
