"""optuna-dashboard, on the dashboard's copy of the studies."""

import shutil

import pytest

import kessler_tuner
from kessler_tuner.report.dashboard import optuna_pages, routes


def facts(study):
    return {each["key"]: each["value"] for each in study["user_attrs"]}


def test_several_studies_open_together_and_keep_their_numbers(serve, tune_curve, tmp_path):
    first = tune_curve("runs/first", trials=32)
    second = tune_curve("runs/second", trials=32, pareto=["cost", "rules"], space="everything")
    server = serve(tmp_path / "runs", first.folder)
    assert len(server.ask("/api/studies").json["study_summaries"]) == 2
    for number, (result, objectives) in enumerate([(first, ["score"]), (second, ["cost", "rules"])]):
        study, table = server.ask(f"/api/studies/{number}").json, result.trials()
        assert study["objective_names"] == objectives
        assert [trial["values"] for trial in study["trials"]] == pytest.approx(table[objectives].to_numpy())
        assert "y.output.high" in [each["name"] for each in study["trials"][0]["params"]]
        assert facts(study)["verdict"] == result.summary.outcome.verdict
    [best] = server.ask("/api/studies/0").json["best_trials"]
    assert best["number"] == first.trials()["score"].idxmax()
    assert server.ask("/api/studies/0/plot/slice").json["data"]
    shutil.rmtree(first.folder)
    assert [each["study_id"] for each in server.ask("/api/studies").json["study_summaries"]] == [1]


def test_the_importances_are_the_reports_and_few_enough_to_be_named(serve, tune_curve, monkeypatch):
    monkeypatch.setattr(routes, "MOST_NAMES", 1)
    folder = tune_curve().folder
    [[top]] = serve(folder).ask("/api/studies/0/param_importances").json["param_importances"]
    [bars] = kessler_tuner.figures(folder)["importance score"].data
    assert (top["name"], round(100.0 * top["importance"], 2)) == ("y.output.high", bars.x[0])


def test_thinning_keeps_each_trials_number(serve, tune_curve, monkeypatch):
    monkeypatch.setattr(optuna_pages, "MOST_TRIALS", 4)
    result = tune_curve(trials=32)
    server, numbers = serve(result.folder), [0, 8, 16, 24]
    study = server.ask("/api/studies/0").json
    assert [trial["number"] for trial in study["trials"]] == numbers and facts(study)["trials shown"] == "one in 8"
    assert [each["values"][0] for each in study["trials"]] == pytest.approx(list(result.trials()["score"][numbers]))
    assert [int(line.split(",")[0]) for line in server.ask("/csv/0").text.splitlines()[1:]] == numbers
