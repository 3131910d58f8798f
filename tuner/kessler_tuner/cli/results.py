"""How `tune` prints its results."""

from kessler_tuner.cli.terminal import cells, figure, print_table, say
from kessler_tuner.exchange.description import scorecard_text, setting_rows, variable_rows
from kessler_tuner.report.measures import Formats, formats_of, pruning_note, put_back_note
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.file_names import BEST, REPEATS, REPORT, START
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.folder.repeats import RepeatsResult
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.summary import Comparison, Finalist, Outcome, RuleRecord
from kessler_tuner.study.verdict.evidence import counted_as

MOST_RULES = 60  # That are printed for one system.
MOST_CHANGES = 12


def print_study(result: StudyResult) -> None:
    outcome, best, formats = result.summary.outcome, result.best, formats_of(result.summary)
    assert outcome is not None
    if result.edited:
        edited = result.folder / result.edited_files[0]
        say(f"{edited} has been edited since it was tested, so its rules are not shown.")
        judge = command_line("evaluate", result.folder / START, result.folder / BEST, "--study", result.folder)
        say(f"The verdict on the winner as it was: {outcome.verdict}", f"To test the edit: {judge}")
        return
    if not result.summary.trials:  # The rules were grown, so there is no change to tell of.
        say(*scorecard_text(best).splitlines(), "", *([] if outcome.readable else outcome.audit))
        print_verdict(result, outcome)
        return
    print_changes(outcome)
    for system in best.systems:
        rules = [rule for rule in outcome.rules if rule.system == system.name]
        say(f"{system.name}:", *(f"{n:>4}. {with_worth(rule)}" for n, rule in enumerate(rules[:MOST_RULES], 1)))
        if len(rules) > MOST_RULES:
            say(f"      and {len(rules) - MOST_RULES} more rules")
        say(*(f"  {name}: {terms}" for name, _, _, terms in variable_rows(best, system)), "")
    if settings := setting_rows(best):
        say(", ".join(f"{name} = {value}" for name, value, _ in settings), "")
    if any(rule.worth and rule.worth.above_zero for rule in outcome.rules):
        say("A rule's worth is the score lost without it. It is shown where it stands out from the noise.")
    if outcome.pruned:
        say(pruning_note(outcome))
    if best.systems:
        say(*outcome.audit)
    objectives, front_cases = result.summary.objectives, outcome.front_cases or "validation cases"
    if outcome.front:
        print_tested(formats, f"the front, on {front_cases}", outcome.front, objectives)
    elif len(objectives) > 1:
        say("The front is empty: no finalist is shown to meet the constraints.")
    if outcome.sizes:
        print_tested(formats, f"the best of each size, on {front_cases}", outcome.sizes, ["rules", SCORE])
    print_figures(formats, counted_as(outcome.test.cases, outcome.test.kind), outcome.test.figures)
    for panel in outcome.test.panels:
        if panel.is_only_text:
            say(*panel.text.splitlines())
    for part, weights in result.summary.weights.items():
        name = f"Score in {part}" if len(result.summary.weights) > 1 else "Score"
        say(f"{name} = {formats.formula(weights)}")
    print_verdict(result, outcome)
    if result.summary.controller and best.systems and all(system.output.universe for system in best.systems):
        export = command_line("export", result.folder, "--format", "scikit-fuzzy", "--out", "hand_in.py")
        say(f"For your own file with these terms in it: {export}")


def print_verdict(result: StudyResult, outcome: Outcome) -> None:
    say(outcome.verdict, *result.summary.warnings, "", f"Agent:  {result.folder / BEST}")
    if (result.folder / REPORT).exists():
        say(f"Report: {result.folder / REPORT}")


def print_changes(outcome: Outcome) -> None:
    if not outcome.changes:
        return
    measured = any(each.worth for each in outcome.changes)
    say("What changed, and the score that is lost if it alone is put back:" if measured else "What changed:")
    for number, each in enumerate(outcome.changes[:MOST_CHANGES], 1):
        say(f"{number:>4}. {', '.join(each.places)}" + (f": {each.worth}" if each.worth else ""))
        say(*(f"      {when} {text} {each.unit}".rstrip() for when, text in [("was", each.was), ("now", each.now)]))
    if more := outcome.changes[MOST_CHANGES:]:
        say(f"      and {len(more)} more, which the report lists")
    say(*filter(None, [put_back_note(outcome)]), "")


def with_worth(rule: RuleRecord) -> str:
    """If that stands out from the noise."""
    worth = rule.worth
    return f"{rule.rule}  (worth {figure(Formats(), worth.mean, 'score')})" if worth and worth.above_zero else rule.rule


def print_figures(formats: Formats, heading: str, figures: list[Comparison]) -> None:
    rows = [
        [
            formats.title_of(each.measure),
            figure(formats, each.before.mean, each.measure),
            figure(formats, each.after.mean, each.measure),
            *cells(formats, each.difference, each.measure, "+"),
        ]
        for each in figures
    ]
    print_table([heading, "before", "after", "change", "95% interval"], rows)
    if note := formats.timing_note(figures):
        say(note)


def print_tested(formats: Formats, heading: str, finalists: list[Finalist], measures: list[str]) -> None:
    def cell(each: Finalist, name: str) -> str:
        if (tested := each.tested.get(name)) is None:  # A front of version 1 was not tested.
            return figure(formats, each.figures[name], name)
        mean, ends = cells(formats, tested, name)
        return mean if tested.low == tested.high else f"{mean} ({ends})"

    rows = [[str(each.file), *(cell(each, name) for name in measures)] for each in finalists]
    print_table([heading, *map(formats.title_of, measures)], rows)


def print_repeats(result: RepeatsResult) -> None:
    summary, formats = result.summary, formats_of(result.studies[0].summary)
    rows = [[each.folder, figure(formats, each.gain, SCORE, "+"), each.finding] for each in summary.repeats]
    print_table(["repeat", "change in score", "by itself"], rows)
    print_figures(formats, f"the mean of {len(rows)} seeds", summary.figures)
    say(summary.verdict, "", f"Summary: {result.folder / REPEATS}")
