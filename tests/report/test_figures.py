import re
import shlex
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from typer.testing import CliRunner

import kessler_tuner
from kessler_tuner import Panel, export, figures, infer
from kessler_tuner.cli import app
from kessler_tuner.report.charts import panel_figure
from kessler_tuner.report.commands import resume_command
from kessler_tuner.study.folder.contents import read_folder
from kessler_tuner.tasks.kessler.players import load_agent


def interrupt(progress):
    if progress.done >= 32:
        raise KeyboardInterrupt


def test_every_plot_is_a_figure_and_saves_as_a_picture(tune_curve, visit):
    result = tune_curve()
    found, page = figures(result.folder), visit(result.folder / "report.html")
    shown = [each.get_attribute("data-name") for each in page.locator(".chart").all()]
    assert {*shown, "surface y"} == set(found) and page.locator(".save").count() == len(found)
    line = found["surface y"].data[1]
    assert line.y[10] == pytest.approx(infer(result.best, {"x": line.x[10]}).outputs["y"])
    assert [each.name for each in found["terms y y"].data][-1] == "high *"
    assert page.locator(".moved").all_inner_texts()[0] == "moved: high"
    with page.expect_download() as saved:
        page.click("[data-name='terms y x'] .save >> text=SVG")
    assert saved.value.suggested_filename == "terms-y-x.svg"
    with page.expect_download() as picture:
        page.click("[data-name='progress score'] .save >> text=PNG")
    assert picture.value.path().read_bytes().startswith(b"\x89PNG")
    assert re.match(r"<svg.*x \(0 to 10\)", saved.value.path().read_text(encoding="utf-8"), re.DOTALL)


def test_a_panel_takes_a_plotly_figure_or_arrays_and_keeps_text_as_text():
    line = {"x": np.array(["<b>a", "b"]), "y": np.array([1, 2]), "hovertemplate": "%{x}<br>%{y}"}
    for given in ({"data": [line]}, go.Figure(go.Scatter(line))):
        saved = Panel(title="Any", figure=given).model_dump_json()
        [drawn] = go.Figure(panel_figure(Panel.model_validate_json(saved))).data
        assert (list(drawn.x), drawn.hovertemplate) == (["&lt;b&gt;a", "b"], "%{x}<br>%{y}")


def test_rules_are_exported_as_a_latex_table_with_names_as_text(tmp_path):
    agent = replace(load_agent("marksman"), name="50% \\input{x}")
    text = export(agent, "latex", tmp_path / "rules.tex").read_text(encoding="utf-8")
    assert text.count(r"\begin{tabular}") == 4 and text.count(r" \\") == 4 + sum(len(x.rules) for x in agent.systems)
    assert r"in 50\% \textbackslash{}input\{x\}.}" in text
    assert r"1 & will\_hit \textsc{is} yes & fire \textsc{is} shoot & " in text


def test_a_cost_that_could_not_be_saved_is_resumed_from_python(tune_curve, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tune_curve(cost=lambda rules: 1.0, progress=interrupt)
    command, note = resume_command(read_folder(tmp_path / "study"))
    assert not command and "the same call of tune" in note


def test_the_command_that_a_page_gives_resumes_the_study(tune_curve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("x,y\n" + "".join(f"{x / 4},{x}\n" for x in range(40)), encoding="utf-8")
    (tmp_path / "fit.toml").write_text('agent = "curve.toml"\nexamples = "rows.csv"\npopulation = 16', encoding="utf-8")
    with pytest.raises(KeyboardInterrupt):
        kessler_tuner.tune("fit.toml", "my run", trials=64, seed=3, progress=interrupt)
    command, _ = resume_command(read_folder("my run"))
    (tmp_path / "fit.toml").unlink()
    assert CliRunner().invoke(app, shlex.split(command)[1:]).exit_code == 0
    assert read_folder("my run").summary.trials == 64 and read_folder("my run").summary.outcome


def test_an_interrupted_run_writes_its_report(tune_curve, tmp_path, caplog):
    with pytest.raises(KeyboardInterrupt):
        tune_curve(progress=interrupt)
    page = tmp_path / "study" / "report.html"
    assert "32 of 96 trials" in page.read_text(encoding="utf-8") and str(page) in caplog.text
