import html
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.random_systems import general_system, names, seeded, systems
from tests.report.conftest import MARKUP, cut_off, laid_out, visiting

import kessler_tuner
from kessler_agent.files.agents import write_agent
from kessler_agent.fuzzy.model import Is, Rule
from kessler_agent.fuzzy.universe import evenly
from kessler_tuner import Agent, InputError, infer, report
from kessler_tuner.report.front import trade_off_figures, winner_note
from kessler_tuner.report.javascript import inference_script
from kessler_tuner.report.measures import Formats
from kessler_tuner.report.rule_views import palette_of, viewer_data
from kessler_tuner.report.search import chance_share, importance, progress_figure
from kessler_tuner.report.templates import ASSETS
from kessler_tuner.study.measures import Measure
from kessler_tuner.study.summary import ParameterRecord
from kessler_tuner.tasks.kessler.players import load_agent

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Short duels, whose scenarios, agent and study all have markup for a name."""
    folder = tmp_path_factory.mktemp("duels")
    ships = [{"position": [300, 400]}, {"position": [700, 400]}]
    games = [{"name": MARKUP, "num_asteroids": 4, "time_limit": 3, "ship_states": ships} for _ in range(10)]
    (folder / "some duels.json").write_text(json.dumps(games), encoding="utf-8")
    keys = {"name": MARKUP, "description": MARKUP, "agent": replace(load_agent("marksman"), name=MARKUP), "seed": 5}
    keys |= {
        "scenarios": str(folder / "some duels.json"),
        "rivals": ["paper"],
        "games": 2,
        "population": 8,
        "trials": 24,
    }
    return kessler_tuner.tune({**keys, "validation_games": 4, "test_games": 4}, folder / "study", jobs=1)


@pytest.fixture(scope="module")
def page(study, browser):
    with visiting(browser) as open_page:
        yield open_page(study.folder / "report.html")


def interrupt(progress):
    if progress.done >= 48:
        raise KeyboardInterrupt


def test_tune_writes_a_report_with_every_section_and_names_as_text(study, page):
    outcome = study.summary.outcome
    sections = [each.get_attribute("id") for each in page.locator("main > section").all()]
    assert sections == ["verdict", "rules", "terms", "viewer", "search", "panels", "audit"]
    assert outcome.verdict.startswith(page.inner_text("h1"))
    assert page.inner_text(".formula") == "Maximise margin"
    cards = page.locator(".headline .card").all_inner_texts()
    assert [card.split()[0].lower() for card in cards] == ["hits", "accuracy", "deaths", "margin", "execution"]
    hits = next(each for each in outcome.test.figures if each.measure == "hits")
    shown = page.inner_text(".headline .large >> nth=0").split(" → ")
    assert shown == [hits.before.written().mean, hits.after.written().mean]
    sentences = page.locator("#rules td > .sentence").all_inner_texts()
    assert sentences == [each.rule for each in outcome.rules]
    assert page.locator("#terms .grid .js-plotly-plot").count() == sum(len(x.inputs) + 1 for x in study.best.systems)
    assert page.inner_text("nav b") == page.inner_text(".replays span >> nth=0") == MARKUP
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("layout", [1280, "print", 390])
def test_nothing_is_cut_off_on_a_screen_a_phone_or_paper(page, layout):
    with laid_out(page, layout):
        assert page.is_visible("details table >> nth=0") == (layout == "print")
        if layout == "print":  # A browser does not wait for the charts to be drawn again.
            assert cut_off(page, ".main-svg") == []
        assert cut_off(page, ":is(#verdict, #rules, #panels, #audit) .card, .bench") == []
        assert min(each.bounding_box()["width"] for each in page.locator(".rules td:has(.sentence)").all()) > 280


def test_the_viewer_follows_its_inputs_and_agrees_with_infer(study, page):
    for system in study.best.systems:
        page.select_option("#system", system.name)
        inputs = {}
        for control in page.locator(".input").all():
            control.locator("[type=range]").press("PageUp")
            name = control.locator("[type=range]").get_attribute("aria-label")
            inputs[name] = float(control.locator("[type=number]").input_value())
        for which, agent in [("after", study.best), ("before", study.start)]:
            page.select_option("#agent", which)
            expected = infer(agent, inputs, system.name)
            assert float(page.get_attribute("#output", "data-exact")) == pytest.approx(expected.outputs[system.name])
            strengths = list(map(float, page.locator(".rule-list:visible .strength").all_inner_texts()))
            assert strengths == pytest.approx([strength for _, strength in expected.rules], abs=0.0051)


def test_the_viewers_inference_equals_infer_on_any_system(browser):
    page = browser.new_page()
    for script in ("page.js", "fuzzy.js"):
        page.add_script_tag(path=ASSETS / script)

    page.add_script_tag(content=inference_script())

    def check(system, values):
        agent, values = Agent("any", (system,)), values[: len(system.inputs)]
        expected = infer(agent, {each.name: x for each, x in zip(system.inputs, values, strict=True)})
        data = json.dumps([viewer_data(agent, system, palette_of(agent)), values], allow_nan=False)
        found = page.evaluate("data => infer(...JSON.parse(data))", data)
        assert found["output"] == pytest.approx(expected.outputs[system.name], abs=1e-6, nan_ok=True)
        assert found["strengths"] == pytest.approx([strength for _, strength in expected.rules], abs=1e-12)

    seeded(given(systems(names), st.lists(st.integers(-4, 44).map(lambda n: n / 4), min_size=3, max_size=3))(check))()
    for seed in range(60):
        check(general_system(seed), [3.3, 6.1])
    for seed in range(10):
        system = general_system(seed, (), inference="mamdani", implication="min")
        a, b, y = (replace(each, universe=evenly(0.0, 10.0, 21)) for each in (*system.inputs, system.output))
        check(replace(system, inputs=(a, b), output=y), [3.3, 6.1])


def test_the_printed_command_replays_the_worst_game(study, visit, tmp_path):
    worst = study.summary.outcome.test.panels[-1].replays[0]
    page = (study.folder / "report.html").read_text(encoding="utf-8")
    command = html.unescape(re.search(r">(kessler-tuner replay .*?)<", page)[1])
    subprocess.run([sys.executable, "-m", "kessler_tuner", *shlex.split(command)[1:]], cwd=tmp_path, check=True)
    result = visit(tmp_path / "replay.html").locator(".result").nth(int(worst.options.get("side", 0))).inner_text()
    assert result.strip().startswith(MARKUP)
    assert f"Ends with {re.search(r'([0-9]+) of', worst.result)[1]} hit" in result


def test_an_interrupted_study_shows_its_favourite_and_what_changed(tune_curve, read, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tune_curve(progress=interrupt)
    start = load_agent(tmp_path / "study" / "start.toml")
    rules = (Rule(Is("x", "low"), "high"), Rule(Is("x", "low"), "low", 0.5))
    write_agent(start.with_system(replace(start.system(), rules=rules)), tmp_path / "study" / "leader.toml")
    with (tmp_path / "study" / "trials.csv").open("a", encoding="utf-8") as table:
        table.write("48,3,comp")
    page = read(report(tmp_path / "study"))
    assert "has not finished" in page.inner_text("h1") and "48 of 96 trials" in page.inner_text(".lead")
    assert page.inner_text("#resume code").startswith("kessler-tuner tune ")
    assert [" ".join(row.split()) for row in page.locator(".rules tbody tr").all_inner_texts()] == [
        "1 IF x IS low THEN y IS high changed was IF x IS low THEN y IS low",
        "2 IF x IS low THEN y IS low WITH 0.5 new",
        "a IF x IS high THEN y IS high removed",
    ]


def test_a_study_with_no_trial_yet_has_a_report(tune_curve, read, tmp_path):
    def at_once(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune_curve(progress=at_once)
    assert "No trial has finished yet." in read(report(tmp_path / "study")).inner_text("#search")


def test_a_trade_off_of_a_cost_shows_its_front(tune_curve, visit):
    result = tune_curve(pareto=["cost", "rules"], space="everything")
    page = visit(result.folder / "report.html")
    first = result.summary.outcome.front[0]
    assert page.inner_text(".headline h3").lower().startswith("cost") and page.inner_text(".headline .before") == "40"
    page.click("#verdict a[href='#front']")
    chart = page.locator("[data-name='front cost rules']")
    point = chart.locator(".scatterlayer .trace").nth(1).locator(".point").first
    point.hover(force=True)
    assert re.match(rf"{first.file}, from .*rules \(count\): \d$", chart.locator(".hovertext").text_content())
    point.click(force=True)
    page.wait_for_selector(f".chosen [data-file='{first.file}']")
    assert page.locator(".chosen li:visible").count() == first.figures["rules"]
    assert f"{first.file} --format" in page.inner_text(".chosen .command:visible").replace("\\", "/")
    assert page.locator("#panels").count() == 0


def test_the_start_is_drawn_beside_the_front_as_it_was_tested(tune_curve):
    summary = tune_curve(pareto=["cost", "rules"], cost=lambda rules, seed: seed % 7, trials=16).summary
    finalists = [each.model_copy(update={"file": None}) for each in summary.outcome.finalists]
    summary = summary.model_copy(update={"outcome": summary.outcome.model_copy(update={"finalists": finalists})})
    [start] = [each for each in trade_off_figures(summary)["front cost rules"]["data"] if each["name"] == "start"]
    [tested] = [each.before.mean for each in summary.outcome.test.figures if each.measure == "cost"]
    assert start["x"] == [tested] != [finalists[0].figures["cost"]]


def test_the_winner_is_on_the_front_or_the_page_says_why_not(tune_curve):
    summary = tune_curve(pareto=["cost", "rules"], trials=16).summary

    def told(others=(), put_back=(), **keys):
        winner = summary.outcome.finalists[0].model_copy(
            update={"figures": {"cost": 5, "rules": 2}, "file": None} | keys
        )
        finalists = [winner, *(winner.model_copy(update={"origin": "trial 9", "figures": x}) for x in others)]
        outcome = {"winner": winner.origin, "finalists": finalists, "pruned": [], "put_back": put_back}
        study = summary.model_copy(update={"outcome": summary.outcome.model_copy(update=outcome)})
        return *trade_off_figures(study)["front cost rules"]["data"][-1]["customdata"], winner_note(study)

    assert told(file="front/1.toml") == ("front/1.toml", "The winner is on the front, as front/1.toml.")
    for reason, keys in {
        "it is front/1.toml less the rules or changes": {"file": "front/1.toml", "put_back": ["y.x"]},
        "it missed the constraints": {"feasible": False},
        "trial 9 was at least as good": {"others": [{"cost": 4, "rules": 2}]},
        "it was not shown to beat": {"others": [{"cost": 4, "rules": 3}]},
    }.items():
        file, note = told(**keys)
        assert file == "best.toml" and reason in note


def test_the_score_is_the_sum_of_what_its_table_shows_and_constraints_have_their_status(tune_curve, read):
    page = read(tune_curve(objective={"cost": 0.37, "rules": 1.5}, constraints=["cost <= 20"]).folder / "report.html")
    cells = [text.replace("−", "-") for text in page.locator("#score tbody td:last-child").all_inner_texts()]
    products = [float(weight) * float(mean) for weight, _, mean, *_ in map(str.split, cells[:-1])]
    assert len(products) == 2 and sum(products) == pytest.approx(float(cells[-1]), rel=1e-5)
    assert page.locator("#constraints .tag").all_inner_texts() == ["missed", "met"]


def test_a_cost_is_told_and_drawn_as_a_cost(tune_curve):
    result = tune_curve(objective={"cost": 3.0}, trials=32)
    after = abs(result.best.system().output.terms["high"] - 60)
    assert (
        f"cost went from 40 to {after:.4g}, a change of {after - 40:+.4g}." in result.summary.outcome.verdict
        and after < 40
    )
    best = kessler_tuner.figures(result.folder)["progress score"].data[1]
    assert best.y[0] == pytest.approx(result.trials()["cost"][:16].min())


def test_constants_alone_have_a_report(tune_curve, visit):
    agent, space = Agent("plain", (), constants={"gain": 1.0}), {"bounds": {"constants.gain": [0, 10]}}
    result = tune_curve(agent=agent, space=space, cost=lambda rules: abs(rules.constants["gain"] - 4))
    assert f"{result.best.constants['gain']:g}" in visit(result.folder / "report.html").inner_text("#changes tbody")


def test_the_names_of_variables_and_terms_are_text_in_charts_too(tune_curve, visit, tmp_path):
    name, term = "<b>x", "<i>low"
    text = (tmp_path / "curve.toml").read_text(encoding="utf-8").replace("inputs.x", f'inputs."{name}"')
    text = (
        text.replace("IF x IS low", f"IF x IS {term}").replace("IF x", f"IF {name}").replace("low = [", f'"{term}" = [')
    )
    (tmp_path / "curve.toml").write_text(text, encoding="utf-8")
    page = visit(tune_curve().folder / "report.html")
    assert page.text_content("#terms-0-0 .legendtext").startswith(term)
    assert page.text_content("#terms-0-0 .xtitle") == page.text_content("#surfaces .xtitle") == f"{name} (0 to 10)"


def test_after_back_the_viewers_controls_agree_with_its_output(tune_curve, visit):
    result = tune_curve()
    page = visit(result.folder / "report.html")
    page.select_option("#agent", "before")
    page.fill(".input [type=number]", "9")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body[data-ready]")
    agent = result.best if page.input_value("#agent") == "after" else result.start
    expected = infer(agent, {"x": float(page.input_value(".input [type=number]"))}).outputs["y"]
    assert float(page.get_attribute("#output", "data-exact")) == pytest.approx(expected)


def test_importance_finds_what_matters_and_is_not_fooled_by_drift(tune_curve):
    summary, draw, generation = tune_curve().summary, np.random.default_rng(0), np.arange(1600) // 32
    table = pd.DataFrame({name: draw.normal(size=1600) for name in ("peaked", "idle", "drifting")})
    table = table.assign(generation=generation, drifting=table["drifting"] + generation)
    table["score"] = generation - table["peaked"] ** 2
    parameters = [ParameterRecord(name=name, low=0, high=1, choices=[]) for name in ("idle", "drifting", "peaked")]
    shares = importance(table, summary.model_copy(update={"parameters": parameters}), "score")
    assert shares["peaked"] > 0.5 and max(shares["idle"], shares["drifting"]) < chance_share(table, 3) < 0.01


def test_a_folder_that_cannot_be_reported_gets_a_message(tune_curve, tmp_path):
    with pytest.raises(InputError, match="not a study's folder"):
        report(tmp_path)
    folder = tune_curve().folder
    table = (folder / "trials.csv").read_bytes()
    damage = [b"", b"\xff\xfe\n", table + b"1," * 99 + b"\n", table.replace(b"complete,", b"complete,x", 1)]
    for data in [*damage, table.replace(b",", b";")]:
        (folder / "trials.csv").write_bytes(data)
        with pytest.raises(InputError, match=r"trials\.csv.*to restore it"):
            report(folder)
    (folder / "trials.csv").write_bytes(table)
    write_agent(load_agent("paper"), folder / "best.toml")
    with pytest.raises(InputError, match="no longer has the systems"):
        report(folder)


def test_report_stays_a_function_when_its_package_is_imported():
    code = """
import importlib, pickle, kessler_tuner.report.pages
from kessler_tuner import report
from kessler_tuner.report import changes
assert importlib.reload(kessler_tuner).report is report is pickle.loads(pickle.dumps(report))
print(type(report).__name__)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "function\n"


def test_the_report_says_when_the_winner_is_no_longer_the_one_tested(tune_curve):
    best = tune_curve().folder / "best.toml"
    best.write_bytes(best.read_bytes().replace(b"\n", b"\r\n"))
    assert "has been edited" not in report(best.parent).read_text(encoding="utf-8")
    best.write_bytes(best.read_bytes().replace(b"THEN y IS low", b"THEN y IS high"))
    assert "best.toml has been edited" in report(best.parent).read_text(encoding="utf-8")


def test_an_edited_winner_has_its_own_changes_and_each_rule_one_number(tune_curve, read):
    result = tune_curve(space={"tune": ["consequents", "rules"]}, trials=32)
    system = result.start.system()
    renamed = replace(system.inputs[0], terms={"small": system.inputs[0].terms["low"], "high": (0, 10, 10)})
    edited = replace(system, inputs=(renamed,), rules=(Rule(Is("x", "high"), "low"),))
    write_agent(result.start.with_system(edited), result.folder / "best.toml")
    page = read(report(result.folder))
    links = {each.inner_text(): each.get_attribute("href") for each in page.locator("#changes a").all()}
    assert list(links) == ["y.x", "y rule a", "y rule 1"]
    assert page.locator(f"{links['y.x']} .chart").get_attribute("data-name") == "terms y x"
    assert page.inner_text(links["y rule 1"]).split()[:5] == ["1", "IF", "x", "IS", "high"]
    assert page.locator("#firing-0-before .count").all_text_contents() == ["a", "1"]
    assert "1 rule" in page.inner_text("#audit")


def test_the_viewer_opens_on_a_system_that_changed(study, read, tmp_path):
    folder, last = shutil.copytree(study.folder, tmp_path / "study"), study.start.systems[-1]
    write_agent(study.start.with_system(replace(last, rules=last.rules[1:])), folder / "best.toml")
    assert read(report(folder)).input_value("#system") == last.name != study.start.systems[0].name


def test_progress_is_the_best_and_the_mean_of_each_generation():
    trials = pd.DataFrame({"generation": [0, 0, 0, 1, 1, 1], "cost": [1.0, 2.0, 6.0, 5.0, 7.0, 0.0]})
    formats = Formats({"cost": Measure("minimize")})
    best, mean = progress_figure(trials, "cost", formats)["data"][1:]
    assert (best["name"], best["y"], mean["name"], mean["y"]) == ("best", [1.0, 0.0], "mean", [3.0, 4.0])
    assert progress_figure(trials[:3], "cost", formats)["data"][-1]["mode"] == "markers"
