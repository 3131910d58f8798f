"""How a study's results are printed: one screen by `tune`, and the rest by `show`."""

from kessler_agent.errors import plural
from kessler_spaces.changes import NO_RULE
from kessler_tuner.cli.terminal import cells, print_table, say
from kessler_tuner.exchange.description import scorecard_text
from kessler_tuner.report.changes import Link, links_of, system_changes
from kessler_tuner.report.commands import as_agent, export_command, replay_command
from kessler_tuner.report.measures import Formats, formats_of, formula_of, main_figures, pruning_note, put_back_note
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.file_names import BEST, REPEATS, REPORT, START
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.folder.repeats import RepeatsResult
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.summary import ChangeRecord, Comparison, Estimate, Finalist, Outcome, Summary
from kessler_tuner.study.verdict.evidence import counted_as

# What `tune` prints of each list, at most.
MOST_CHANGES = 10
MOST_GROWN_LINES = 24
MOST_OF_THE_FRONT = 6
MOST_NOTES = 4


def print_study(result: StudyResult) -> None:
    summary, outcome = result.summary, result.summary.outcome
    assert outcome is not None
    if result.edited:
        edited = result.folder / result.edited_files[0]
        say(f"{edited} has been edited since it was tested, so its rules are not shown.")
        judge = command_line("evaluate", result.folder / START, result.folder / BEST, "--study", result.folder)
        say(f"The verdict on the winner as it was: {outcome.verdict}", f"To test the edit: {judge}")
        return
    say(outcome.verdict, "")
    print_figures(formats_of(summary), "", main_figures(summary, outcome.test.figures))
    print_front(summary, outcome, MOST_OF_THE_FRONT)
    if result.all_grown:
        say(*at_most(MOST_GROWN_LINES, scorecard_text(result.best).splitlines()), "")
    elif outcome.changes:
        links = links_of(system_changes(result))
        say("What changed, the most important first:" if outcome.changes[0].worth else "What changed:")
        say(*at_most(MOST_CHANGES, [f"  {change_text(each, links)}{gain_of(each)}" for each in outcome.changes]), "")
    if notes := [*summary.warnings, *audit_failures(outcome), *panel_lines(outcome)]:
        say(*at_most(MOST_NOTES, notes), "")
    print_next_steps(result, outcome)


def print_next_steps(result: StudyResult, outcome: Outcome) -> None:
    if (result.folder / REPORT).exists():
        say(f"Report:   {result.folder / REPORT}")
    say(f"Details:  {command_line('show', as_agent(result.folder))}")
    if replays := [replay for panel in outcome.test.panels for replay in panel.replays]:
        say(f"Replay:   {replay_command(result, replays[0])}")
    say(f"Export:   {export_command(result, BEST)}")


def print_details(result: StudyResult) -> None:
    """What `show` adds to the rules of a study's winner."""
    summary, outcome, formats = result.summary, result.summary.outcome, formats_of(result.summary)
    assert outcome is not None
    if result.edited:
        return
    say("", outcome.verdict, *summary.warnings, *panel_lines(outcome), "")
    print_figures(formats, counted_as(outcome.test.cases, outcome.test.kind), outcome.test.figures)
    say(formula_of(summary), "")
    print_front(summary, outcome, len(outcome.front))
    if outcome.sizes:
        print_finalists(formats, "the best of each size", outcome.sizes, ["rules", SCORE])
    links = links_of(system_changes(result))
    if outcome.changes:
        weighed = ", and the score that is lost if that change alone is undone" if outcome.changes[0].worth else ""
        say(f"What changed{weighed}:", *(with_loss(change_text(each, links), each.worth) for each in outcome.changes))
    if needed := [each for each in outcome.rules if each.worth and each.worth.above_zero]:
        say("The rules that are shown to matter, and the score that is lost without each:")
        say(*(with_loss(each.rule, each.worth) for each in needed))
    if outcome.putting_back:
        say(put_back_note(outcome))
    if outcome.pruned:
        say(pruning_note(outcome))


def print_repeats(result: RepeatsResult) -> None:
    summary, first = result.summary, result.studies[0].summary
    say(summary.verdict, "")
    print_figures(formats_of(first), f"the mean of {len(summary.repeats)} seeds", main_figures(first, summary.figures))
    say(f"Summary:  {result.folder / REPEATS}")
    say(f"Details:  {command_line('dashboard', result.folder)}")


def at_most(count: int, lines: list[str]) -> list[str]:
    if len(lines) <= count:
        return lines
    return [*lines[: count - 1], f"  and {len(lines) - count + 1} more lines, which `show` prints"]


def change_text(change: ChangeRecord, links: dict[str, Link]) -> str:
    name = ", ".join(links[place].text if place in links else place for place in change.places)
    if NO_RULE in (change.was, change.now):
        return f"{name}: added {change.now}" if change.was == NO_RULE else f"{name}: removed {change.was}"
    antecedent, then, _ = change.was.partition(" THEN ")
    now = change.now
    if then and now.startswith(antecedent + then):  # Only a rule's consequent or weight has changed.
        now = now.removeprefix(antecedent + then).partition(" IS ")[2]
    return f"{name}: {change.was} → {now} {change.unit}".rstrip()


def gain_of(change: ChangeRecord) -> str:
    """Of a new rule."""
    return f", which gains {change.worth}" if change.was == NO_RULE and change.worth else ""


def with_loss(text: str, loss: Estimate | None) -> str:
    return f"  {text}  [{loss}]" if loss else f"  {text}"


def audit_failures(outcome: Outcome) -> list[str]:
    if outcome.readable:
        return []
    first = next((index for index, line in enumerate(outcome.audit) if line.startswith("Readable")), 0)
    return outcome.audit[first:]


def panel_lines(outcome: Outcome) -> list[str]:
    return [line for panel in outcome.test.panels if panel.is_only_text for line in panel.text.splitlines()]


def print_figures(formats: Formats, heading: str, figures: list[Comparison]) -> None:
    rows = [
        [
            formats.title_of(each.measure),
            cells(formats, each.before, each.measure)[0],
            cells(formats, each.after, each.measure)[0],
            *cells(formats, each.difference, each.measure, "+"),
        ]
        for each in figures
    ]
    print_table([heading, "before", "after", "change", "95% interval"], rows)


def print_front(summary: Summary, outcome: Outcome, most: int) -> None:
    if front := outcome.front:
        heading = f"the front: {plural(len(front), 'agent')}"
        if len(front) > most:
            heading = f"the front: {most} of {len(front)} agents"
            front = [front[round(index * (len(front) - 1) / (most - 1))] for index in range(most)]
        print_finalists(formats_of(summary), heading, front, summary.objectives)
    elif len(summary.objectives) > 1:
        say("The front is empty: no finalist is shown to meet the constraints.", "")


def print_finalists(formats: Formats, heading: str, finalists: list[Finalist], measures: list[str]) -> None:
    def cell(each: Finalist, name: str) -> str:
        estimate = each.estimate(name)
        mean, ends = cells(formats, estimate, name)
        return mean if estimate.low == estimate.high else f"{mean} ({ends})"

    rows = [[str(each.file), *(cell(each, name) for name in measures)] for each in finalists]
    print_table([heading, *map(formats.title_of, measures)], rows)
