"""`report`: one offline page about a study, built from its folder alone."""

from functools import partial
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from kessler_agent.files.documents import write_text
from kessler_spaces.audit import audit
from kessler_tuner.report import measures
from kessler_tuner.report.changes import in_brief, setting_changes, system_change
from kessler_tuner.report.charts import panel_figure
from kessler_tuner.report.commands import replay_command, resume_command
from kessler_tuner.report.javascript import inference_script
from kessler_tuner.report.pages import render
from kessler_tuner.report.plots import plots_of
from kessler_tuner.report.rule_views import meaning_of, moved_terms, palette_of, variables_of, viewer_data, words_of
from kessler_tuner.study.file_names import REPORT
from kessler_tuner.study.folder.contents import StudyResult, read_folder
from kessler_tuner.study.summary import HEADINGS

PLOTLY = Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def report(folder: str | Path) -> Path:
    """Write report.html in the folder of a finished, running or interrupted study."""
    study = read_folder(folder)
    write_text(study.folder / REPORT, report_page(study))
    return study.folder / REPORT


def report_page(study: StudyResult) -> str:
    summary, outcome, start, best = study.summary, study.summary.outcome, study.start, study.best
    plots, palette = plots_of(study), palette_of(start, best)
    systems = [system_change(start.system(each.name), each, outcome, palette) for each in best.systems]
    viewed = [each for each in systems if each.after.inputs]
    settings = setting_changes(start, best)
    figures = outcome.test.figures if outcome else []
    scored = [name for weights in summary.weights.values() for name in weights if name not in summary.headline]
    headline = [each for name in (*summary.headline, *scored[:1]) for each in figures if each.measure == name]
    return render(
        "report.html.jinja",
        inference=Markup(inference_script()),
        summary=summary,
        outcome=outcome,
        headings=HEADINGS,
        start=start,
        best=best,
        played=plots.played,
        plots=plots.named,
        resume=None if outcome and not summary.extension else resume_command(study),
        warnings=warnings_of(study),
        headline=headline,
        changes=in_brief(systems, settings),
        systems=systems,
        viewed=viewed,
        grown=not summary.planned_trials,
        settings=settings,
        palette=palette,
        moved_terms=moved_terms,
        variables_of=variables_of,
        viewer=[
            {
                "before": viewer_data(start, each.before, palette),
                "after": viewer_data(best, each.after, palette),
            }
            for each in viewed
        ],
        audit=outcome.audit if outcome else audit(best, start, summary.trends).lines(),
        measures=measures,
        formats=measures.formats_of(summary),
        formats_of=measures.formats_of,
        meaning_of=partial(meaning_of, best),
        words_of=partial(words_of, palette=palette),
        replay_command=partial(replay_command, study),
        panel_figure=panel_figure,
        plotly=PLOTLY,
    )


def warnings_of(study: StudyResult) -> list[str]:
    figures = "This page shows the winner as it is now, but the figures from before the edit."
    return [*(f"{name} has been edited. {figures}" for name in study.edited_files), *study.summary.warnings]
