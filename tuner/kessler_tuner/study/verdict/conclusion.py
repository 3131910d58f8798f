"""After the search: choose the winner, confirm it, simplify it, test it, and say what came of it all."""

import math
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.sentences import format_rule
from kessler_spaces.audit import audit
from kessler_spaces.changes import Change, Difference
from kessler_spaces.growth.scorecards import with_points_named
from kessler_tuner.study.cases import ENOUGH_TO_TELL, Draw
from kessler_tuner.study.file_names import CLOSEST, FRONT, WHOLE
from kessler_tuner.study.measures import SCORE
from kessler_tuner.study.samples import Sample
from kessler_tuner.study.search.search import Search
from kessler_tuner.study.summary import ChangeRecord, Estimate, Evidence, Finalist, Loss, Outcome, RuleRecord
from kessler_tuner.study.task import Candidate
from kessler_tuner.study.verdict import budgets
from kessler_tuner.study.verdict.budgets import CONFIRMATION, CONFIRMING, PRUNING, PUTTING_BACK, WORTH
from kessler_tuner.study.verdict.edits import AllowedLoss, harmless, losses
from kessler_tuner.study.verdict.evidence import (
    check,
    counted_as,
    finding_of,
    is_better,
    status_of,
    verdict_of,
    weigh,
    worsened,
)
from kessler_tuner.study.verdict.front import fill_sizes, shown_front
from kessler_tuner.study.verdict.growth import growth_panels, new_rules, steps_to
from kessler_tuner.study.verdict.pruning import Place, droppable, may_shrink, places, without, worths
from kessler_tuner.study.verdict.selection import Race

SLOW_WORTHS = 0.1  # Of the search's games: the most that weighing the rules may take, where games are slow.
GROWN_WORTHS = 0.04  # And what it takes, where rules were grown.
TOLERANCE = 0.1  # Of the gain: what pruning may lose, unless the study says.
CHANGES_TOLERANCE = 0.15  # And what putting changes back may lose.
CHANGES_SHARE, SLOW_CHANGES_SHARE = 1 / 80, 1 / 320  # Of the search's games: the most for one comparison of changes.
NEGLIGIBLE = 0.1  # Of that tolerance. A change that by itself is shown to be worth more stays.
SETTLED = 0.999  # The confidence that ends the confirmation early. It is high, so that looking often adds no error.
GAIN_PRECISION = 0.2  # And how closely the gain must be known by then, as the tolerances are shares of it.


class Judgement(NamedTuple):
    outcome: Outcome
    winner: Agent
    others: dict[str, Agent]  # By file name: the front and the sizes, or the nearest miss of the constraints.
    test_rows: list[dict[str, object]]  # For the start and the winner, each test case with its figures.
    owed_to_test_games: bool  # Whether the winner would have been turned down on the usual number of games.


class Judge:
    """The stages after a search. Each claim rests on cases that had no part in choosing what it is about."""

    def __init__(self, search: Search) -> None:
        self.search, self.task, self.space, self.start = search, search.task, search.space, search.space.agent
        self.settings, self.announce = search.task.study.settings, search.task.countdown.begin
        self.constraints, slow = self.task.objective.constraints, self.task.slow
        validation, test = (budgets.SLOW_VALIDATION, budgets.SLOW_TEST) if slow else (budgets.VALIDATION, budgets.TEST)
        self.games = self.settings.validation_games or validation.after(search.cases)
        self.test_games = self.settings.test_games or test.after(search.cases)
        self.usual_confirmation = CONFIRMING * self.games
        self.longest_confirmation = max(self.usual_confirmation, self.test_games)
        self.front_games = max(self.usual_confirmation, self.settings.test_games or 0)
        self.most_for_a_change = int(search.cases * (SLOW_CHANGES_SHARE if slow else CHANGES_SHARE))
        self.puts_back = not (self.settings.whole_gain or self.settings.pareto or self.task.grows)
        self.from_nothing = not places(self.start)
        self.screens = self.task.chaotic and not slow
        usually_prunes = self.space.learns_rules and not self.settings.pareto
        self.prunes = usually_prunes if self.settings.prune is None else self.settings.prune
        self.confirmed: Evidence | None = None  # Of the best finalist. Its noise sizes the later stages.
        self.race = Race(self.task, self.constraints, search.measures)
        self.others: dict[str, Agent] = {}
        self.evidence: Evidence | None = None
        self.owed_to_test_games = False
        self.pruned: list[RuleRecord] = []
        self.pruning: Loss | None = None
        self.put_back: list[str] = []
        self.putting_back: Loss | None = None

    def conclude(self) -> Judgement:
        task, race = self.task, self.race
        finalists = self.search.finalists() + task.fitted(self.space, self.search.leader())
        self.announce(f"Racing {len(finalists)} finalists", self.games * len(finalists))
        race.run(finalists, self.games, drop=not self.settings.pareto)
        ranked = [race.finalists[index] for index in race.best_first()]
        if self.search.by_size and (more := fill_sizes(task, self.space, ranked, self.games)):
            race.run(more, self.games, drop=False)
        winner = self.choose()
        records, sizes, front_cases = self.trade_off()

        rules = len(places(winner.agent))
        games = self.games_to_weigh(rules)
        self.announce("Weighing the rules", budgets.weighing_cases(rules, games) or math.nan)
        worth = worths(task, winner.agent, WORTH, games) if games else {}
        changes = (
            self.weighed_changes(winner.agent) if self.search.trials and not (task.grows and self.from_nothing) else []
        )
        if returned := winner.agent != self.start:
            winner = winner._replace(agent=with_points_named(winner.agent))
        self.test_games = self.games_to_test()
        if steps := steps_to(self.search.steps, winner.origin):
            self.announce("Retracing the growth", len(steps) * games or math.nan)
        growth = growth_panels(task, steps, games)
        rates, watched = task.firing(winner.agent, self.test_games) or (None, "play")
        agents = [self.start, winner.agent] if returned else [self.start]
        self.announce("Testing", len(agents) * self.test_games)
        sample, test = task.test(agents, self.test_games)
        if returned and (test.overrules_validation or not task.endless):
            self.evidence = weigh(task, agents, sample, test.kind)
        finding, verdict = verdict_of(self.evidence, test, task, returned, CLOSEST in self.others)
        if task.grows and not (self.from_nothing or new_rules(self.start, winner.agent)):
            verdict += " No new rule was shown to help."
        checked = audit(winner.agent, self.start, self.space.trends, rates, watched)
        outcome = Outcome(
            verdict=task.verdict(finding, verdict, winner.agent),
            finding=finding,
            helped=finding == "helped",
            evidence=self.evidence,
            winner=winner.origin,
            test=test.model_copy(update={"panels": [*growth, *test.panels]}),
            validation_games=self.games,
            test_games=self.test_games,
            finalists=records,
            sizes=sizes,
            front_cases=front_cases,
            rules=[
                rule_record(winner.agent, place, worth.get(place), rates[place[0]][place[1]] if rates else None)
                for place in places(winner.agent)
            ],
            watched=watched,
            pruned=self.pruned,
            pruning=self.pruning,
            changes=changes,
            put_back=self.put_back,
            putting_back=self.putting_back,
            audit=checked.lines(),
            readable=checked.passed,
        )
        rows = task.rows(sample, {"start": 0, "winner": -1})
        return Judgement(outcome, winner.agent, self.others, rows, self.owed_to_test_games)

    def enough_for(self, half_width: float, times: int = 1) -> int:
        """The cases of one comparison, if so many `times` those are to give an interval of this half-width."""
        if self.confirmed is None or not self.task.endless or not math.isfinite(half_width):
            return self.games
        needed = budgets.cases_for(half_width, self.confirmed.gain, self.confirmed.cases) / times
        return int(min(self.games, max(needed, budgets.FEWEST_CASES)))

    def games_to_test(self) -> int:
        """A gain that is large beside the noise needs no more than an ample test."""
        if self.settings.test_games or self.confirmed is None or not self.task.endless:
            return self.test_games
        gain = self.confirmed.gain
        needed = budgets.cases_for(budgets.TEST_PRECISION * gain.mean, gain, self.confirmed.cases)
        return int(min(self.test_games, max(budgets.AMPLE_TEST, needed)))

    def games_to_weigh(self, count: int) -> int:
        """Worths are only reported, so where games are slow and there are many to find, they get none."""
        gain = abs(self.confirmed.gain.mean) if self.confirmed else 0.0
        games = min(self.enough_for(budgets.WORTH_PRECISION * gain), budgets.VALIDATION.most)
        if self.task.grows:  # A share of a gain from nothing would be far more than most rules are worth.
            games = min(self.games, max(budgets.FEWEST_CASES, int(GROWN_WORTHS * self.search.cases / (count + 1))))
        if self.task.slow:
            games = min(games, int(SLOW_WORTHS * self.search.cases / (count + 1)))
        fewest = budgets.FEWEST_CASES if self.task.chaotic else ENOUGH_TO_TELL
        return games if games >= min(self.games, fewest) else 0

    def weighed_changes(self, agent: Agent) -> list[ChangeRecord]:
        """In order of the score that is lost if each alone is put back.

        A baseline may have moved only to make room for a new rule. So it goes back with the rule, if that loses less.
        """
        difference = Difference(self.start, agent)

        def with_baselines_back(rules: Collection[Change]) -> Agent:
            return difference.put_back([each for rule in rules for each in (rule, *difference.baseline_of(rule))])

        games = self.games_to_weigh(len(difference.changes))
        self.announce("Weighing the changes", budgets.weighing_cases(len(difference.changes), games) or math.nan)
        worth = losses(self.task, difference.changes, difference.put_back, WORTH, games) if games else {}
        if rules := list(filter(difference.baseline_of, worth)):
            for rule, loss in losses(self.task, rules, with_baselines_back, WORTH, games).items():
                worth[rule] = min(worth[rule], loss, key=lambda each: each.mean)
        changes = sorted(worth, key=lambda each: -worth[each].mean) or difference.changes
        return [ChangeRecord(**each._asdict(), worth=worth.get(each)) for each in changes]

    def choose(self) -> Candidate:
        """The best finalist, pruned, if it beats the start again; for being the best of many, it was partly lucky."""
        start, standings = self.race.finalists[0], self.race.standings
        index = min(standings, key=lambda index: (-standings[index].record.cases, standings[index].key))
        leader, record = self.race.finalists[index], standings[index].record
        if index == 0 and (record.feasible or not self.constraints):
            return start
        self.announce("Confirming", 2 * self.longest_confirmation)
        self.confirmed = usual = self.confirm(leader.agent, self.usual_confirmation)
        # A file's validation cases are the ones that chose the leader, so only the test can speak for it.
        if self.task.endless or not record.feasible:
            more = self.longest_confirmation > self.usual_confirmation
            self.evidence = self.confirm(leader.agent, self.longest_confirmation) if more else usual
            if index == 0 or not (self.task.endless and is_better(self.evidence, self.constraints)):
                if status_of(self.evidence.finalist) != "met":
                    self.others[CLOSEST] = leader.agent
                return start
            self.owed_to_test_games = not is_better(usual, self.constraints)
        if self.settings.no_worse and worsened(self.evidence or usual):
            self.evidence = self.evidence or usual
            return start
        gain = usual.gain.mean  # So that a longer test prunes no differently.
        gain = abs(gain) if math.isfinite(gain) else 0.0
        # Where a cost has fallen almost to nothing, a share of the gain would be many times what is left of it.
        at_stake = gain if self.task.chaotic else min(gain, abs(record.figures[SCORE]))
        agent = self.with_few_changes(leader.agent, self.tolerance(CHANGES_TOLERANCE * at_stake))
        spare = TOLERANCE * gain
        if any(not system.rules for system in self.start.systems):  # Its gain says nothing of what a rule is worth.
            spare = min(spare, usual.gain.mean - (usual.gain.low or 0.0))
        return leader._replace(agent=self.pruned_if_harmless(agent, self.tolerance(spare)))

    def tolerance(self, usual: float) -> float:
        return usual if self.settings.tolerance is None else self.settings.tolerance

    def confirm(self, agent: Agent, games: int) -> Evidence:
        agents = [self.start] if agent == self.start else [self.start, agent]
        first, *later = budgets.rounds(CONFIRMATION, games)
        sample = self.task.sample(agents, first)
        for draw in later:
            if not self.is_settled(sample) and (more := self.task.more(agents, draw)) is not None:
                sample = sample.followed_by(more)
        return weigh(self.task, agents, sample, self.task.kind)

    def is_settled(self, sample: Sample) -> bool:
        gain = sample.estimate(SCORE, -1, 0, SETTLED)
        counted = [each for each in self.constraints if not each.timed]
        if sample.size < budgets.FEWEST_CASES or any(check(sample, -1, x, SETTLED).status != "met" for x in counted):
            return False
        return gain.low is not None and gain.low > (1.0 - GAIN_PRECISION) * gain.mean > 0.0

    def still_holds(self, edited: Agent) -> bool:
        """Whether the verdict on the best finalist holds for an edited copy too. If so, the evidence is now its own."""
        if self.evidence is None:
            return edited != self.start
        evidence = self.confirm(edited, self.longest_confirmation)
        if self.settings.no_worse and worsened(evidence):
            return False
        before, after = (finding_of(each, held_out=True)[0] for each in (self.evidence, evidence))
        if holds := is_better(evidence, self.constraints) and after in (before, "helped"):
            self.evidence = evidence
        return holds

    def with_few_changes(self, agent: Agent, tolerance: float) -> Agent:
        games = min(self.enough_for(budgets.PROOF_PRECISION * tolerance, budgets.PROOF), self.most_for_a_change)
        if not self.puts_back or games < ENOUGH_TO_TELL:
            return agent
        allowed_loss = AllowedLoss(tolerance, games, PUTTING_BACK, NEGLIGIBLE, self.screens)
        difference = Difference(self.start, agent)
        free = [each for each in difference.changes if not any(map(self.space.starts_out_of_bounds, each.places))]
        self.announce("Undoing changes that do not matter", budgets.editing_cases(len(free), games, self.screens))
        undone, loss = harmless(self.task, free, difference.put_back, allowed_loss, self.space.allows)
        if not undone or not self.still_holds(plainer := difference.put_back(undone)):
            return agent
        self.others[WHOLE] = agent
        self.put_back, self.putting_back = [place for change in undone for place in change.places], loss
        return plainer

    def pruned_if_harmless(self, agent: Agent, tolerance: float) -> Agent:
        if not self.prunes:
            return agent
        games = self.enough_for(budgets.PROOF_PRECISION * tolerance, budgets.PROOF)
        self.announce("Pruning", budgets.editing_cases(len(places(agent)), games, screen=False))
        edited, allowed = partial(without, agent), partial(may_shrink, self.space, agent)
        spare = [place for place in droppable(self.space, agent) if allowed(edited([place]))]
        dropped, loss = harmless(self.task, spare, edited, AllowedLoss(tolerance, games, PRUNING), allowed)
        if not dropped or not self.still_holds(smaller := without(agent, dropped)):
            return agent
        self.pruned, self.pruning = [rule_record(agent, place, worth) for place, worth in dropped.items()], loss
        return smaller

    def trade_off(self) -> tuple[list[Finalist], list[Finalist], str]:
        """Every finalist's record, the best of each size, and in words what those and the front were tested on."""
        race, objectives = self.race, self.search.objectives
        records = [each.record for each in race.standings.values()]
        unbeaten = race.unbeaten(objectives) if self.settings.pareto else []
        ranked = reversed(race.best_first()) if self.search.by_size else ()
        by_size = {len(places(race.finalists[index].agent)): index for index in ranked}
        if not (tested := list(dict.fromkeys([*unbeaten, *by_size.values()]))):
            return records, [], ""
        self.announce("Testing the front", len(tested) * self.front_games)
        sample = self.task.sample([race.finalists[i].agent for i in tested], Draw("test", 1, self.front_games))

        def saved(index: int, name: object) -> Finalist:
            self.others[file := f"{FRONT}/{name}.toml"] = race.finalists[index].agent
            figures = {each: sample.estimate(each, tested.index(index)) for each in [SCORE, *objectives]}
            return records[index].model_copy(update={"file": file, "tested": figures})

        sizes = [saved(by_size[size], f"rules-{size}") for size in sorted(by_size)]
        for number, row in enumerate(shown_front(sample, range(len(unbeaten)), objectives, self.constraints), 1):
            records[tested[row]] = saved(tested[row], number)
        return records, sizes, counted_as(sample.size, self.task.kind)


def rule_record(agent: Agent, place: Place, worth: Estimate | None, fired: float | None = None) -> RuleRecord:
    name, index = place
    return RuleRecord(system=name, rule=format_rule(agent.system(name).rules[index], name), worth=worth, fired=fired)
