"""The dashboard's front page."""

import html
import json
import re
import shlex
import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

import kessler_tuner
from kessler_tuner import InputError
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.report.dashboard import entries
from kessler_tuner.report.dashboard.standings import gap_between
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.folder.contents import read_summary
from kessler_tuner.study.summary import Estimate

FIXTURES = Path(__file__).parents[2] / "fixtures"
QUICK = {"trials": 32}
FRONT = {"trials": 32, "pareto": ["cost", "rules"], "space": "everything"}
PATIENCE = {"timeout": 180_000}

pytestmark = pytest.mark.slow


def interrupt(progress):
    if progress.done:
        raise KeyboardInterrupt


def repeat(study, out):
    return kessler_tuner.tune(study.folder / "rerun.toml", out, repeats=2, jobs=1)


def words(page):
    return " ".join(html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", "", page, flags=re.DOTALL)).split())


def notices(server):
    found = re.findall(r'<p class="warning" data-kind="(.*?)">(.*?)</p>', server.ask("/").text, re.DOTALL)
    return {kind: words(text) for kind, text in found}


def rankings(server):
    """For each table, each formula's rows as (rank, study)."""
    row = r'<td class="rank">(\d*)</td>\s*<td class="name"><a.*?>(.*?)</a>'
    tables = re.findall(r'<table class="rows standings">.*?</table>', server.ask("/").text, re.DOTALL)
    return [[re.findall(row, body) for body in table.split("<tbody>")[1:]] for table in tables]


def change(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def beat(folder, ago=0.0, **keys):
    record = {"stage": "Searching", "done": 16, "total": 96, "seconds_left": 200.0, "at": time.time() - ago, **keys}
    (folder / "progress.json").write_text(json.dumps(record), encoding="utf-8")


def test_it_follows_a_study_from_its_search_to_its_verdict(serve, tune_curve, tmp_path):
    server, seen = serve(tune_curve("runs/earlier", **QUICK).folder.parent), []

    def look(progress):
        if progress.stage == "Testing":
            for _ in range(600):
                if "Testing" in (page := words(server.ask("/").text)):
                    seen.append(page)
                    break
                time.sleep(0.05)

    result = tune_curve("runs/later", progress=look)
    assert "1 running, 1 finished" in seen[0] and "neither validated nor tested" in seen[0]
    page = words(server.ask("/").text)
    assert "2 finished" in page and result.summary.outcome.verdict in page and notices(server) == {}
    assert f"high = {result.best.systems[0].output.terms['high']:g}" in page
    assert "IF x IS low THEN y IS low" in page
    card = page[page.index(str(result.folder)) :]
    assert "What changed y.output: high 100 → " in card and re.search(r"trial’s rank [\d.]+% y.output.high", card)
    assert "40 → 0 cost" in card and re.search(r"kessler-tuner export \S+later --format python", card)
    assert "Tuning helped" in server.ask("/studies/1/report").text


def test_a_study_that_was_interrupted_or_killed_is_said_to_have_stopped(serve, tune_curve, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tune_curve(progress=interrupt)
    with (tmp_path / "study" / "journal.log").open("ab") as journal:
        journal.write(b'{"state":1,"val')
    server = serve(tmp_path / "study")
    assert list(notices(server)) == ["stopped"] and "after 16 of 96 trials" in notices(server)["stopped"]
    beat(tmp_path / "study")
    assert notices(server) == {}
    page = words(server.ask("/").text)
    assert "Searching: 16 of 96 trials about 3 min left" in page and len(re.findall(r"\d trials", page)) == 1
    beat(tmp_path / "study", ago=60.0, stage="Pruning")
    assert "in the stage “Pruning”" in notices(server)["stopped"]
    tune_curve()
    assert notices(server) == {}


def test_an_extension_that_stops_keeps_the_earlier_verdict(serve, tune_curve):
    def later(progress):
        if progress.done > 32:
            raise KeyboardInterrupt

    server = serve(tune_curve(**QUICK).folder)
    with pytest.raises(KeyboardInterrupt):
        tune_curve(progress=later)
    assert "after 48 of 96 trials. The verdict is the earlier one, from 32 trials." in notices(server)["stopped"]


def test_an_edited_winner_is_noticed_even_if_it_no_longer_opens(serve, tune_curve):
    best = tune_curve(**QUICK).folder / "best.toml"
    server = serve(best.parent)
    best.write_bytes(best.read_bytes().replace(b"\n", b"\r\n"))
    assert notices(server) == {}
    change(best, "THEN y IS high", "THEN y IS low")
    assert list(notices(server)) == ["edited"] and "IF x IS high THEN y IS low" in words(server.ask("/").text)
    change(best, "THEN y IS low", "THEN y IS lo")
    assert 'no term "lo"' in notices(server)["unreadable"] and "Tuning helped" in server.ask("/").text
    assert 'no term "lo"' in words(server.ask("/studies/0/report").text)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda lines: [*lines[:12], b"\0" * (len(lines[12]) - 1) + b"\n", *lines[13:]], "is damaged at trial 10."),
        (lambda lines: [*lines[:12], b"[]\n", *lines[12:]], "is damaged at trial 10."),
        (lambda lines: [*lines[:12], *lines[13:]], "is damaged at trial 10."),
        (lambda lines: lines[:12], "is damaged at trial 10, where it ends too soon."),
        (lambda lines: lines[1:], "is damaged at trial 0."),
    ],
)
def test_a_damaged_journal_is_noticed_at_its_trial(serve, tune_curve, damage, said):
    journal = tune_curve(**QUICK).folder / "journal.log"
    server, whole = serve(journal.parent), journal.read_bytes()
    journal.write_bytes(b"".join(damage(whole.splitlines(keepends=True))))
    assert list(notices(server)) == ["damaged"] and said in notices(server)["damaged"]
    journal.write_bytes(whole)
    assert notices(server) == {}


def test_a_long_journal_is_read_a_little_at_a_time(serve, tune_curve, monkeypatch):
    monkeypatch.setattr(entries, "READING_SECONDS", -1.0)  # One trial at each look.
    folder = tune_curve(**QUICK).folder
    change(folder / "journal.log", '"number":6,', '"number":60,')
    server = serve(folder)
    assert 'data-reading="true"' in server.ask("/").text and notices(server) == {}
    assert "at trial 6" in [notices(server) for _ in range(4)][-1]["damaged"]


def test_studies_are_found_as_they_come_and_forgotten_as_they_go(serve, tune_curve, tmp_path):
    def labels():
        return re.findall(r"<h2>(.*?)</h2>\s*<span class=\"tag", server.ask("/").text)

    server = serve(tmp_path / "runs")
    assert "There is no study yet" in server.ask("/").text and server.ask("/api/studies").status == 200
    folder = tune_curve("runs/week-1/monday/first", **QUICK).folder
    assert labels() == ["first"]
    folder = folder.rename(folder.with_name("renamed"))
    assert labels() == ["renamed"] and server.ask("/studies/0/report").status == 404
    shutil.rmtree(folder)
    verdict = tune_curve(folder, seed=1, **QUICK).summary.outcome.verdict
    assert list(notices(server)) == ["tuned afresh"] and verdict in words(server.ask("/").text)
    shutil.rmtree(folder)
    assert labels() == []


def test_only_what_is_comparable_is_ranked_together(serve, tune_curve, tmp_path):
    tune_curve("runs/a-held", space={"bounds": {"y.output.high": [80, 100]}}, **QUICK)
    tune_curve("runs/b-free", seed=1, **QUICK)
    tune_curve("runs/c-formula", objective={"cost": 1.0, "rules": 5.0}, **QUICK)
    tune_curve("runs/d-cost", cost=lambda rules: rules.systems[0].output.terms["high"], **QUICK)
    tune_curve("runs/e-missed", constraints=["rules <= 0"], **QUICK)
    server = serve(tmp_path / "runs")
    same_cost = [[("1", "b-free"), ("2", "a-held")], [("", "c-formula")], [("", "e-missed")]]
    assert rankings(server) == [same_cost, [[("", "d-cost")]]]
    assert re.search(r"a-held .*? behind .*? e-missed .*? misses the constraints", words(server.ask("/").text))


def test_games_are_comparable_only_with_the_same_scenarios_and_rivals(serve, tmp_path):
    edits = {"rival": ('rivals of games" = "e', 'rivals of games" = "0'), "family": ("scarce-duel", "field-duel")}
    edits |= {"same-1": ("seed = 0", "seed = 1"), "same-2": ("games = 2", "games = 4")}
    for name, edit in edits.items():
        change(shutil.copytree(FIXTURES / "release-1/finished", tmp_path / name) / "resolved.toml", *edit)
    assert rankings(serve(tmp_path)) == [[[("", "family")]], [[("", "rival")]], [[("1", "same-1"), ("1", "same-2")]]]


def test_the_same_games_are_comparable_across_releases():
    with Workers(1) as workers:
        studies = [read_study({"agent": "marksman", "scenarios": x}, {}) for x in ("Field", "dense")]
        field, dense = (open_task(each, workers) for each in studies)
    assert read_summary(FIXTURES / "release-1/built-in/paper").cases_digest == field.cases_digest != dense.cases_digest


def test_a_tasks_own_measures_and_panels_show_and_its_settings_part_its_studies(serve, markup, tmp_path):
    manual = (FIXTURES.parents[1] / "docs" / "your-task.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    plot = {"data": [{"y": [1, 2]}]}
    change(tmp_path / "heating.py", "return [Panel(", f"return [Panel(title={markup!r}, figure={plot}), Panel(")
    study = {"task": f"{tmp_path / 'heating.py'}:Heating", "agent": str(tmp_path / "heater.toml"), "games": 1}
    study |= {"trials": 4, "population": 4, "validation_games": 2, "test_games": 2}
    for name, keys in {"a": {}, "b": {"seed": 1}, "warmer": {"wanted": 22}}.items():
        result = kessler_tuner.tune(study | keys, tmp_path / "runs" / name, jobs=1)
    server = serve(tmp_path / "runs")
    assert [sorted(name for _, name in rows) for [rows] in rankings(server)] == [["a", "b"], ["warmer"]]
    for page in (server.ask("/").text, server.ask("/studies/2/report").text):
        assert "energy (kWh a day)" in words(page) and "The coldest day kWh before" in words(page)
        assert markup in words(page) and markup not in page
    assert kessler_tuner.figures(result.folder)[f"panel {markup}"].data[0].y == (1, 2)


def test_a_gap_counts_only_beyond_the_luck_of_both_tests():
    first = Estimate(mean=10.0, low=7.0, high=13.0)  # With a reach of 4 in the other, that of the gap is 5.
    assert gap_between(first, Estimate(mean=5.1, low=1.1, high=9.1)) == "too close to call"
    assert gap_between(first, Estimate(mean=4.9, low=0.9, high=8.9)) == "behind"
    assert gap_between(first, Estimate(mean=-50.0, low=None, high=None)) == "too close to call"


def test_repeats_are_one_group(serve, tune_curve, tmp_path):
    single = kessler_tuner.tune(tune_curve(**QUICK).folder / "rerun.toml", tmp_path / "runs/single", jobs=1)
    repeats = repeat(single, tmp_path / "runs/seeds")
    server = serve(tmp_path / "runs")
    [[rows]] = rankings(server)
    assert sorted(name for _, name in rows) == ["seeds", "single"] and all(rank for rank, _ in rows)
    for each in (server, serve(repeats.folder), serve(*(each.folder for each in repeats.studies))):
        assert repeats.summary.verdict in words(each.ask("/").text)
    kessler_tuner.tune(single.folder / "rerun.toml", repeats.folder / "seed-2", seed=2, jobs=1)
    assert "no verdict over these seeds" in server.ask("/").text and ("", "seeds") in rankings(server)[0][0]


def test_folders_of_earlier_releases_show(serve):
    release = FIXTURES / "release-1"
    server = serve(release / "finished", release / "unfinished", release / "built-in")
    page = words(server.ask("/").text)
    assert f"{1 + len([*release.glob('built-in/*')])} stopped, 1 finished" in page
    assert "Tuning did not help" in page and "kessler-tuner tune study.toml --trials 32" in page
    assert "scarce-duel:1480883205 score -86, 11 of 320 hits, 3 deaths" in page
    assert len(server.ask("/api/studies/1").json["trials"]) == 16
    server = serve(FIXTURES / "release-2")
    page = words(server.ask("/").text)
    assert "7 stopped, 7 finished" in page and list(notices(server)) == ["stopped"]
    assert re.search(r"Against paper, the winner won \d, drew \d and lost \d", page)
    for number in range(15):
        assert all(each["params"] for each in server.ask(f"/api/studies/{number}").json["trials"])


def test_a_replay_is_a_click_away_unless_it_would_run_the_studys_code(serve, scenario_file, tmp_path):
    folder = shutil.copytree(FIXTURES / "release-1/finished", tmp_path / "study")
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')", encoding="utf-8")
    alone = {"source": f"{scenario_file((500, 600, 1), name='one rock')}:1", "rival": None, "side": 0}
    games = [alone, {"source": f"{tmp_path / 'mine.py'}:1"}, {"rival": f"{tmp_path / 'mine.py'}:Rival"}]
    for game, keys in zip(summary["outcome"]["test"]["families"][0]["worst"], games, strict=True):
        game.update(keys)
    (folder / "summary.json").write_text(json.dumps(summary), encoding="utf-8")
    server = serve(folder)
    page = server.ask("/").text
    assert re.findall(r'href="(/studies/0/replays/\d)"', page) == ["/studies/0/replays/0"]
    assert page.count("kessler-tuner replay") == 2
    assert "one rock" in server.ask("/studies/0/replays/0").text
    assert [server.ask(f"/studies/0/replays/{game}").status for game in (1, 2, 3, -1)] == [404] * 4
    assert not (tmp_path / "ran").exists()


def test_an_agents_own_senses_are_never_run(serve, tmp_path):
    sense = '@ship_sense(unit="px")\ndef east(world, ship):\n    "How far east."\n    return ship.x\n'
    code = f"from kessler_agent import ship_sense\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n{sense}"
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    system = 'inference = "tsk"\nrules = ["IF east IS far THEN thrust IS on"]\n'
    system += "inputs.east = { range = [0, 1000], terms = { far = [0, 1000, 1000] } }\n"
    system += "output = { range = [-480, 480], terms = { on = 100 } }\n"
    (tmp_path / "a.toml").write_text(
        f'policy = "pilot"\ncode = "mine.py"\n[systems.thrust]\n{system}', encoding="utf-8"
    )
    study = {"agent": str(tmp_path / "a.toml"), "cost": lambda rules: 1.0, "trials": 8, "population": 4}
    folder = kessler_tuner.tune(study, tmp_path / "study").folder
    # Its test is given games, and its copy of the code is made new to this process.
    summary = json.loads((folder / "summary.json").read_bytes())
    game = {"name": "a game", "result": "", "options": {"scenarios": "field:1"}}
    summary["outcome"]["test"]["panels"] = [{"title": "Games", "replays": [game]}]
    (folder / "summary.json").write_text(json.dumps(summary), encoding="utf-8")
    change(folder / "code" / "mine.py", "How far east", "How far to the east")
    (tmp_path / "ran").unlink()
    server = serve(folder)
    paths = ("/", "/studies/0/report", "/api/studies/0", "/studies/0/replays/0")
    assert [server.ask(each).status for each in paths] == [200, 200, 200, 404]
    assert not (tmp_path / "ran").exists()


def test_looking_cannot_damage_a_study(serve, tune_curve):
    def contents():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}

    folder = tune_curve(**FRONT).folder
    before, server = contents(), serve(folder)
    assert server.server_address[0] == "127.0.0.1"
    for method, path in [("DELETE", "/api/studies/0"), ("POST", "/api/studies/0/rename"), ("PUT", "/")]:
        answer = server.ask(path, method)
        assert answer.status == 403 and "only shows studies" in answer.json["reason"]
    assert server.ask("/", Host="elsewhere.invalid").status == 403
    for path in ("/", "/studies/0/report", "/api/studies/0", "/csv/0"):
        assert server.ask(path).status == 200
    for path in ("/studies/1/report", "/assets/routes.py", "/api/studies/1"):
        assert server.ask(path).status == 404
    assert contents() == before


def test_a_wrong_folder_or_a_busy_port_gets_a_message(serve, tune_curve, tmp_path):
    with pytest.raises(InputError, match="This is a file"):
        serve(tmp_path / "curve.toml")
    server = serve(folder := tune_curve(**QUICK).folder)
    with pytest.raises(InputError, match=r"--port: Port \d+ cannot be used"):
        kessler_tuner.dashboard(folder, port=server.server_port)
    (folder / "summary.json").write_text("{", encoding="utf-8")
    assert "not valid JSON" in notices(server)["unreadable"]


def test_the_page_in_a_browser(serve, tune_curve, browser, markup, tmp_path):
    front = tune_curve("runs/front", name=markup, **FRONT)
    repeat(tune_curve(**QUICK), tmp_path / "runs/seeds")
    live = shutil.copytree(FIXTURES / "release-1/unfinished", tmp_path / "runs/live")
    beat(live, ago=-10.0)
    server, faults = serve(tmp_path / "runs"), []
    address, page = f"http://127.0.0.1:{server.server_port}/", browser.new_page(viewport={"width": 1280, "height": 800})
    page.on("console", lambda message: message.type in ("error", "warning", "trace") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url))
    page.goto(address, **PATIENCE)
    page.wait_for_selector("body[data-ready]", **PATIENCE)
    assert markup in page.inner_text("#study-0") and page.locator("img").count() == 0

    # A point of the front gives its own rules, and a command that exports them.
    point = page.locator('[data-name="front cost rules"] .trace').first.locator(".point").last
    point.scroll_into_view_if_needed()
    point.click(force=True)
    chosen = front.summary.outcome.front[-1]
    expect(page.locator(".chosen h3:visible")).to_contain_text(chosen.file, **PATIENCE)
    assert page.locator(".chosen li:visible").count() == chosen.figures["rules"]
    _, verb, file, *_ = shlex.split(page.inner_text(".chosen .command:visible"))
    assert (verb, Path(file)) == ("export", front.folder / chosen.file)

    # It changes in place, and what the reader has opened or chosen stays.
    page.click(".seed > summary")
    beat(live, done=24, total=32)
    expect(page.locator("#study-1 .stage")).to_contain_text("24 of 32 trials", **PATIENCE)
    shutil.copytree(FIXTURES / "release-1/finished", tmp_path / "runs/new")
    expect(page.locator("#study-4 .verdict")).to_contain_text("Tuning did not help", **PATIENCE)
    page.wait_for_selector("#study-4 .js-plotly-plot", **PATIENCE)
    assert page.locator(".seed[open]").count() == 1 and chosen.file in page.inner_text(".chosen")

    def widest(selector):
        return page.eval_on_selector_all(selector, "all => Math.max(...all.map(x => x.getBoundingClientRect().right))")

    for width, media in [(1280, "screen"), (390, "screen"), (720, "print")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        page.wait_for_function(f"() => document.documentElement.scrollWidth <= {width}", **PATIENCE)
        assert widest(".standings td, .rule-base li, .stage, .command") <= width
        assert page.locator("#study-4 .rule-base li").first.bounding_box()["height"] < 50  # Two lines.
    assert page.eval_on_selector_all(".rule-base", "all => all.every(x => x.scrollHeight <= x.clientHeight + 1)")
    assert not page.is_visible("nav") and page.is_visible("#study-4 details td")
    assert faults == []

    page.emulate_media(media="screen")
    page.route(address, lambda route: route.abort())
    expect(page.locator("#lost")).to_be_visible(**PATIENCE)
    page.close()
