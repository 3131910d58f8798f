"""What the readers of .fll, .fis and .fcl files share: the parts of a file, and how they become an agent's table."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.definition import CHOICES, MAX_NAMES, MAX_RULES, Table, term_to_value
from kessler_agent.fuzzy.model import (
    Antecedent,
    Consequent,
    Curve,
    Hedge,
    Is,
    Linear,
    Not,
    Or,
    Rule,
    conditions,
    has_hedge,
    unhedged,
)
from kessler_agent.fuzzy.sentences import MAX_WORDS, format_rule, parse_rule
from kessler_tuner.exchange.straightening import is_straight
from kessler_tuner.exchange.term_reading import linear_term, shaped_term
from kessler_tuner.exchange.vocabulary import (
    ALWAYS,
    FUZZYLITE,
    FUZZYLITE_SAMPLES,
    FUZZYLITE_THRESHOLD,
    JFUZZYLOGIC,
    OCTAVE,
    ShapeWord,
    choose,
    unsupported,
)

UNBOUNDED = (-math.inf, math.inf)
CONNECTIVES = ("conjunction", "disjunction")
MAX_CONDITIONS = 200_000  # In a file, once its conditions on outputs are written out.


@dataclass
class Variable:
    name: str
    settings: Table = field(default_factory=dict)  # Of an output's system.
    keys: Table = field(default_factory=lambda: {"clamp": False})  # As in an agent file, but the range may be absent.
    terms: dict[str, Consequent] = field(default_factory=dict)
    places: list[float] = field(default_factory=list)  # That its terms span.
    duplicate_names: dict[str, str] = field(default_factory=dict)  # For each later term of a name, the first.

    @property
    def has_shapes(self) -> bool:
        return any(isinstance(term, tuple | Curve) for term in self.terms.values())

    def widen_singletons(self) -> None:
        """Each number becomes a triangle of no width."""
        self.terms = {name: (x, x, x) if isinstance(x, float) else x for name, x in self.terms.items()}

    def table(self) -> Table:
        terms = {name: term_to_value(term) for name, term in self.terms.items()}
        return {**self.keys, "range": self.ends(), "terms": terms}

    def ends(self) -> list[float]:
        """Its range. Where the file leaves an end open, that is where its terms end."""
        low, high = ends = self.keys.get("range", UNBOUNDED)
        tsk = self.settings.get("inference") == "tsk"
        if tsk and low == high:  # MATLAB has no use for the range of a Sugeno output, and may leave it at [0 0].
            low, high = ends = UNBOUNDED
        if low != -math.inf and high != math.inf:
            return [low, high]
        places = set(filter(math.isfinite, [*self.places, *ends]))
        if self.keys["clamp"] or len(places) < (1 if tsk else 2):
            raise InputError("Give this variable a finite range.", f'"{self.name}"')
        margin = 1.0 if len(places) == 1 else 0.0
        return [min(places) - margin if low == -math.inf else low, max(places) + margin if high == math.inf else high]


class Statement(NamedTuple):
    """A rule, for one of its outputs."""

    place: str
    rule: Rule
    operators: Table  # Those of its rule block.


@dataclass
class Parts:
    tool: str  # Whose meaning is followed where tools differ. It is empty if the file does not tell.
    name: str = ""
    description: str = ""
    inputs: dict[str, Variable] = field(default_factory=dict)
    outputs: dict[str, Variable] = field(default_factory=dict)
    statements: dict[str, list[Statement]] = field(default_factory=dict)  # For each output.
    notices: dict[str, str] = field(default_factory=dict)  # The first for each topic.
    conditions: int = 0
    adds_tsk_rules: bool = False  # Whatever the aggregation.

    def notice(self, topic: str, text: str) -> None:
        self.notices.setdefault(topic, text)

    def add_variable(self, name: str, output: bool) -> Variable:
        if name in self.inputs or name in self.outputs:
            raise InputError(f'The variable "{name}" is defined twice. Rename one.')
        variables = self.outputs if output else self.inputs
        if len(variables) >= MAX_NAMES:
            raise InputError(f"There are too many variables. The limit is {MAX_NAMES} inputs and {MAX_NAMES} outputs.")
        variables[name], self.statements[name] = Variable(name), []
        return variables[name]

    def add_term(self, variable: Variable, name: str, word: ShapeWord, numbers: Sequence[float]) -> None:
        if len(variable.terms) >= (limit := MAX_RULES if variable.name in self.outputs else MAX_NAMES):
            raise InputError(f"There are more than {limit:,} terms, which is the limit.")
        if name in variable.terms and self.tool == FUZZYLITE:
            self.notice(
                "twice", f'"{variable.name}" has several terms "{name}". As in fuzzylite, rules mean the first.'
            )
            first, name = name, f"{name}_{len(variable.terms) + 1}"
            variable.duplicate_names[name] = first
        if name in variable.terms:
            raise InputError(f'The term "{name}" is defined twice. Rename one.')
        if word.shape == "linear":
            variable.terms[name] = linear = linear_term(numbers, list(self.inputs))
            variable.places.append(linear.constant)
        else:
            variable.terms[name], places = shaped_term(word, numbers)
            variable.places += places

    def set_defuzzifier(self, output: Variable, meaning: str, samples: float | None = None) -> None:
        if meaning.startswith("weighted"):
            output.settings.update(inference="tsk", defuzzifier=meaning.replace("weighted_average", "centroid"))
            return
        output.settings.update(inference="mamdani", defuzzifier=meaning)
        if self.tool == FUZZYLITE:
            if samples is None:
                count = f"{FUZZYLITE_SAMPLES:,}, as in pyfuzzylite 8. fuzzylite 6 would take 100"
                self.notice("samples", f'The file gives no number of samples for "{output.name}". It takes {count}.')
            output.settings.update(centroid="midpoints", samples=FUZZYLITE_SAMPLES if samples is None else samples)

    def add_sentence(self, place: str, text: str, operators: Table) -> None:
        """A rule in the words of FLL and FCL. A weight covers the conclusions before it, back to a comma, but a rule's
        only weight, at its end, covers them all."""
        halves = re.split(r"(?<![\w.])then(?![\w.])", " ".join(text.split()), flags=re.IGNORECASE)
        if len(halves) != 2:
            raise InputError("A rule needs one THEN. Write: if input is term then output is term")
        for name in re.findall(r"(?<![^ ()])([^ ()]+) is (?:not )?any(?![^ ()])", halves[0], re.IGNORECASE):
            self.inputs[resolve_name(name, self.inputs, "input")].terms.setdefault("any", ALWAYS)
        groups = [re.split(" with ", group, flags=re.IGNORECASE) for group in halves[1].split(",")]
        if all(len(group) == 1 for group in groups[:-1]):
            groups = [[group[0], *groups[-1][1:]] for group in groups]
        terms = {name: variable.terms for name, variable in (self.inputs | self.outputs).items()}
        rules = []
        for conclusions, *weight in groups:
            for conclusion in re.split(" and ", conclusions, flags=re.IGNORECASE):
                output = resolve_name(next(iter(re.findall(r"[^ ()]+", conclusion)), ""), self.outputs, "output")
                sentence = " WITH ".join([f"{halves[0]} THEN {conclusion}", *weight])
                rules.append((output, parse_rule(sentence, terms, output, terms[output])))
                if len(rules) > MAX_NAMES:
                    raise InputError(f"The rule has more than {MAX_NAMES} conclusions. Split it.")
        needs: list[Table] = []
        antecedent = self.without_outputs(rules[0][1].antecedent, needs)
        for need in needs:
            operators = merged(operators, need, "this rule and those whose output it reads")
        self.add_rule(place, [(output, replace(rule, antecedent=antecedent)) for output, rule in rules], operators)

    def add_rule(self, place: str, rules: list[tuple[str, Rule]], operators: Table) -> None:
        """One rule of the file, as a rule for each output that it names."""
        earlier: tuple[Hedge, ...] = ()
        for output, rule in rules:
            self.conditions += sum(1 for _ in conditions(rule.antecedent))
            if len(self.statements[output]) >= MAX_RULES or self.conditions > MAX_CONDITIONS:
                limits = f"{MAX_RULES:,} for each output, and {MAX_CONDITIONS:,} conditions in all"
                raise InputError(f"There are too many rules. The limit is {limits}.")
            if earlier:
                self.notice("carried", f"{place}: as in fuzzylite, a conclusion's hedges also act on those after it.")
            rule = replace(rule, hedges=rule.hedges + earlier)
            earlier = rule.hedges if self.tool == FUZZYLITE else ()
            self.statements[output].append(Statement(place, rule, operators))

    def without_outputs(self, antecedent: Antecedent, needs: list[Table]) -> Antecedent:
        """In fuzzylite a condition on an output is as true as the earlier rules that conclude it, so their conditions
        take its place. `needs` gains the operators under which that is so."""
        hedges, core = unhedged(antecedent)
        if not isinstance(core, Is):
            replaced: Antecedent = type(core)(tuple(self.without_outputs(part, needs) for part in core.parts))
        elif core.variable in self.outputs:
            sources = [each for each in self.statements[core.variable] if each.rule.consequent == core.term]
            plain = all(each.rule.weight == 1.0 and not each.rule.hedges for each in sources)
            merging = self.outputs[core.variable].settings.get("aggregation", "sum")
            size = sum(1 for each in sources for _ in conditions(each.rule.antecedent))
            self.conditions += size
            fits = (
                size <= MAX_WORDS // 4 and self.conditions <= MAX_CONDITIONS and (len(sources) < 2 or merging != "sum")
            )
            if self.tool != FUZZYLITE or not (sources and plain and fits) or set(hedges) - {"not"}:
                raise unsupported(f'This condition on the output "{core.variable}"', "Use its own conditions instead")
            self.notice("outputs", f'Each condition on "{core.variable}" is now the conditions of the rules behind it.')
            needs += [{key: each.operators[key] for key in CONNECTIVES if key in each.operators} for each in sources]
            if len(sources) > 1:
                needs.append({"disjunction": merging})
            parts = tuple(each.rule.antecedent for each in sources)
            replaced = Or(parts) if len(parts) > 1 else parts[0]
        else:
            return antecedent
        return Not(replaced) if len(hedges) % 2 else replaced

    def table(self) -> Table:
        """An agent's table, with one system for each output."""
        if not self.inputs or not self.outputs:
            raise InputError("The file needs at least one input and one output. Check that it is complete.")
        for name, variable in self.inputs.items():
            if not variable.terms:
                self.notice(f"all of {name}", f'"{name}" has no term, so it gets "all", which always holds.')
                variable.terms["all"] = ALWAYS
        inputs = {name: variable.table() for name, variable in self.inputs.items()}
        terms = [term for variable in self.inputs.values() for term in variable.terms.values()]
        rules = [each.rule for statements in self.statements.values() for each in statements]
        # Straight sides without hedges are hardly ever so faint that fuzzylite drops a rule.
        faint = any(isinstance(term, Curve) and not is_straight(term) for term in terms)
        faint |= any(rule.hedges or has_hedge(rule.antecedent) for rule in rules)
        shared = {"inputs": inputs, **({"threshold": FUZZYLITE_THRESHOLD} if faint and self.tool == FUZZYLITE else {})}
        systems = {name: shared | self.system(output) for name, output in self.outputs.items()}
        return {"name": self.name, "description": self.description, "systems": systems}

    def system(self, output: Variable) -> Table:
        settings, name = output.settings, output.name
        rules = [each.rule for each in self.statements[name]]
        for place, _, operators in self.statements[name]:
            with located(place):
                settings = merged(settings, operators, f'the rules of "{name}"')
        tsk = settings["inference"] == "tsk"
        for term, value in output.terms.items():
            if isinstance(value, tuple | Curve) == tsk:
                method = "this defuzzifier, as in Tsukamoto inference," if tsk else "this defuzzifier"
                fix = "Use shapes with a centroid, or constants with a weighted average"
                raise unsupported(f'The term "{term}" of "{name}" under {method}', fix)
        if tsk:
            unused = ("implication", "aggregation") if self.adds_tsk_rules else ("implication",)
            settings = {key: value for key, value in settings.items() if key not in unused}
            if settings.get("aggregation", "sum") != "sum":
                rules = self.merging_singletons(output, rules)
            if len({rule.consequent for rule in rules}) == len(rules):
                settings.pop("aggregation", None)  # There is nothing to merge.
            elif settings.get("aggregation", "sum") != "sum" and self.tool != JFUZZYLOGIC:
                merging = f'"{name}" merges the rules of each consequent by {settings["aggregation"]}'
                others = "MATLAB and fuzzylite" if self.tool == OCTAVE else "fuzzylite 6"
                self.notice("merging", f"{merging}, as the file says. {others} would add them.")
        elif self.tool == FUZZYLITE and any(rule.hedges for rule in rules):
            settings = {**settings, "hedging": "strength"}
        return {**settings, "rules": [format_rule(rule, name) for rule in rules], "output": output.table()}

    def merging_singletons(self, output: Variable, rules: list[Rule]) -> list[Rule]:
        """jFuzzyLogic and Octave know a consequent by its value, and not by its name."""
        first = first_with_each_value(output, rules)
        twin = next((name for name in first if first[name] != name), None)
        if twin is None or self.tool == FUZZYLITE:
            return rules
        twins = f'The terms "{first[twin]}" and "{twin}" of "{output.name}" are equal'
        if not self.tool:
            self.notice("twins", f"{twins}. They count apart, as in fuzzylite. jFuzzyLogic would merge them.")
            return rules
        self.notice("twins", f"{twins}. They are merged, as in {self.tool}.")
        return [replace(rule, consequent=first[rule.consequent]) for rule in rules]


def first_with_each_value(output: Variable, rules: Sequence[Rule]) -> dict[str, str]:
    """For each term that a rule concludes, the first such term that has its value."""
    first: dict[str, str] = {}
    return {rule.consequent: first.setdefault(repr(output.terms[rule.consequent]), rule.consequent) for rule in rules}


def merged(settings: Table, more: Table, owners: str) -> Table:
    for key in settings.keys() & more.keys():
        if settings[key] != more[key]:
            raise unsupported(f"More than one {key} for {owners}", "Use the same in every rule block")
    return settings | more


def choose_operator(word: str, words: Mapping[str, str], key: str, label: str) -> str:
    """The meaning of a word for one of a system's settings, which the file calls `label`."""
    allowed = (*CHOICES[key], "weighted_average") if key == "defuzzifier" else CHOICES[key]
    return choose(word, {each: meaning for each, meaning in words.items() if meaning in allowed}, label)


def without_others_inputs(agent: Agent) -> Agent:
    """In a file all outputs share all inputs. Here a system leaves out those that only other systems read."""
    reads = {}
    for system in agent.systems:
        sloped = [name for term in system.output.terms.values() if isinstance(term, Linear) for name in term.slopes]
        reads[system.name] = {
            *sloped,
            *(each.variable for rule in system.rules for each in conditions(rule.antecedent)),
        }
    for system in agent.systems:
        others = set().union(*reads.values()) - reads[system.name]
        inputs = tuple(each for each in system.inputs if each.name not in others)
        agent = agent.with_system(replace(system, inputs=inputs or system.inputs))
    return agent
