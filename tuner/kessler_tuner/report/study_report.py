"""`report`: one offline page about a study, built from its folder alone."""

from pathlib import Path

from markupsafe import Markup

from kessler_agent.files.documents import write_text
from kessler_tuner.report.changes import changes_of, links_of, setting_changes, system_changes
from kessler_tuner.report.commands import resume_command
from kessler_tuner.report.front import choices_of, winner_note
from kessler_tuner.report.javascript import inference_script
from kessler_tuner.report.measures import main_figures
from kessler_tuner.report.plots import plots_of
from kessler_tuner.report.rule_views import meaning_of, moved_terms, palette_of, variables_of, viewer_data
from kessler_tuner.report.templates import ASSETS, render
from kessler_tuner.study.file_names import REPORT
from kessler_tuner.study.folder.contents import StudyResult, read_folder


def report(folder: str | Path) -> Path:
    """Write report.html in the folder of a finished, running or interrupted study."""
    study = read_folder(folder)
    write_text(study.folder / REPORT, report_page(study))
    return study.folder / REPORT


def report_page(study: StudyResult) -> str:
    summary, outcome, start, best = study.summary, study.summary.outcome, study.start, study.best
    trials, palette = study.trials(), palette_of(start, best)
    plots, systems, changes = plots_of(study, trials), system_changes(study), changes_of(study)
    figures = outcome.test.figures if outcome else []
    viewable = [each for each in systems if each.after.inputs]
    changed = (x for change in changes for x in viewable if change.places[0].startswith(f"{x.after.name}."))
    return render(
        ASSETS / "report.html.jinja",
        study=study,
        summary=summary,
        outcome=outcome,
        start=start,
        best=best,
        edited=study.edited_files,
        trial_count=len(trials),
        plots=plots,
        trade_offs={name: plot for name, plot in plots.items() if name.startswith(("front ", "sizes"))},
        choices=choices_of(study),
        winner_note=winner_note(summary),
        resume=None if outcome and not summary.extension else resume_command(study),
        headline=main_figures(summary, figures),
        changes=changes,
        links=links_of(systems),
        systems=systems,
        grown=study.all_grown,
        settings=setting_changes(start, best),
        palette=palette,
        moved_terms=moved_terms,
        variables_of=variables_of,
        meaning_of=meaning_of,
        viewable=viewable,
        first_viewed=next(changed, None),
        viewer=[
            {"before": viewer_data(start, each.before, palette), "after": viewer_data(best, each.after, palette)}
            for each in viewable
        ],
        audit=outcome.audit if outcome and not study.edited else study.audit().lines(),
        inference=Markup(inference_script()),
        plotly=Markup(plotly_script()),
    )


def plotly_script() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())
