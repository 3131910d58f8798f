import http.client
import json
import threading

import pytest

from kessler_tuner import InputError
from kessler_tuner.report import mirror
from kessler_tuner.report.dashboard import open_server


@pytest.fixture
def serve():
    servers = []

    def start(*folders):
        servers.append(open_server(folders, 0))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def ask(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request(method, path, None if method == "GET" else "{}", {"Content-Type": "application/json", **headers})
    answer = connection.getresponse()
    return answer.status, json.loads(answer.read())


def facts(study):
    return {each["key"]: each["value"] for each in study["user_attrs"]}


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_several_studies_open_together_with_their_winners_and_terms(serve, tune_curve):
    first, second = tune_curve("first"), tune_curve("second", trials=32, pareto=["cost", "rules"], space="everything")
    server = serve(first.folder, second.folder, first.folder)
    assert server.server_address[0] == "127.0.0.1"
    assert len(ask(server, "/api/studies")[1]["study_summaries"]) == 2
    for number, (result, objectives) in enumerate([(first, ["score"]), (second, ["cost", "rules"])]):
        study, table = ask(server, f"/api/studies/{number}")[1], result.trials()
        assert study["objective_names"] == objectives
        assert [trial["values"] for trial in study["trials"]] == pytest.approx(table[objectives].to_numpy())
        assert "y.output.high" in [each["name"] for each in study["trials"][0]["params"]]
        assert facts(study)["validated winner"].startswith(result.summary.outcome.winner + ", saved as")
        assert "    IF x IS " in study["note"]["body"]
        assert len(study["plotly_graph_objects"]) == 2
    assert ask(server, "/api/studies/0/param_importances")[1]["param_importances"][0][0]["name"] == "y.output.high"


def test_it_follows_a_study_through_a_torn_line_and_a_resume(serve, tune_curve, tmp_path):
    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune_curve(progress=interrupt)
    with (tmp_path / "study" / "journal.log").open("ab") as journal:
        journal.write(b'{"state":1,"val')
    server = serve(tmp_path / "study")
    study = ask(server, "/api/studies/0")[1]
    assert len(study["trials"]) == 16 and facts(study)["validated winner"].startswith("none yet")
    winner = tune_curve().summary.outcome.winner
    assert facts(ask(server, "/api/studies/0")[1])["validated winner"].startswith(winner)
    # The study's own page keeps its trials for a few seconds, and its table does not.
    assert len(server.get_app().mirrors[0].study.trials) == 96


def test_looking_cannot_damage_a_study(serve, tune_curve):
    folder = tune_curve().folder
    before, server = contents(folder), serve(folder)
    for method, path in [
        ("DELETE", "/api/studies/0"),
        ("POST", "/api/studies/0/rename"),
        ("PUT", "/api/studies/0/note"),
    ]:
        assert ask(server, path, method)[0] == 403
    assert ask(server, "/api/studies/0", Host="elsewhere.invalid")[0] == 403
    assert len(ask(server, "/api/studies/0")[1]["trials"]) == 96
    assert contents(folder) == before


def test_a_long_study_is_thinned_and_says_so(serve, tune_curve, monkeypatch):
    monkeypatch.setattr(mirror, "MOST_TRIALS", 32)
    study = ask(serve(tune_curve().folder), "/api/studies/0")[1]
    assert [int(facts(trial)["trial"]) for trial in study["trials"]] == list(range(0, 96, 3))
    assert facts(study)["trials shown"].startswith("one in 3")


def test_the_page_names_the_winner(serve, tune_curve, browser):
    result = tune_curve()
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{serve(result.folder).server_port}/dashboard/studies/0")
    page.get_by_text("y: the terms of x").wait_for(timeout=60_000)
    assert f"{result.summary.outcome.winner}, saved as" in page.inner_text("body")
    page.close()


def test_a_wrong_folder_or_a_busy_port_gets_a_message(serve, tune_curve, tmp_path):
    with pytest.raises(InputError, match="not a study's folder"):
        open_server([tmp_path], 0)
    folder = tune_curve().folder
    with pytest.raises(InputError, match=r"--port: Port \d+ cannot be used"):
        open_server([folder], serve(folder).server_port)
