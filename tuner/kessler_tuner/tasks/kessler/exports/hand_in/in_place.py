"""Writes tuned terms or genes into a user's source, each on the line where its author wrote it.

A loop has no line for each term, and nor has a function that makes several variables, or another module. Such terms are
set again just after the statement that made them, or failing that when the controller is built.
"""

import ast
import inspect
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from importlib.util import decode_source
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import Input, Output
from kessler_agent.fuzzy.universe import on_universe
from kessler_tuner.tasks.kessler.controllers.declarations import parameters_of
from kessler_tuner.tasks.kessler.controllers.genes import Genes, numbers_in
from kessler_tuner.tasks.kessler.controllers.literals import number_nodes, starting_literals, value_of
from kessler_tuner.tasks.kessler.controllers.survey import Survey
from kessler_tuner.tasks.kessler.controllers.takeover.conversion import Variable, parts_of
from kessler_tuner.tasks.kessler.controllers.takeover.tracing import CallSite, Tracer, held_by
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.exports.hand_in.calls import Spelling

SCOPES = (ast.FunctionDef, ast.ClassDef)
FOUND = "tuned_variable"
METHODS = {"Antecedent": "__init__", "Consequent": "__init__", "automf": "automf"}  # By the name that is called.


class Edit(NamedTuple):
    start: int  # In bytes of UTF-8, as the syntax tree counts.
    end: int
    text: str


class Tuned(NamedTuple):
    """A variable of theirs, and what it has become."""

    theirs: Variable
    ours: Input | Output
    path: str | None  # The expression that gives a ControlSystem with it, once the controller is built.

    @property
    def is_finer(self) -> bool:
        return not np.array_equal(self.theirs.universe, self.ours.universe)

    def within(self, system: str) -> str:
        """The statement that finds it in a ControlSystem, and names it."""
        kind = "antecedents" if isinstance(self.ours, Input) else "consequents"
        return f"{FOUND} = next(each for each in {system}.{kind} if each.label == {quoted(self.theirs.label)})"

    def changed_terms(self) -> dict[Any, Any]:
        """By their own labels."""
        pairs: list[tuple[Any, Any]] = list(zip(self.theirs.terms.values(), self.ours.terms.values(), strict=True))
        return {
            theirs.label: term
            for theirs, term in pairs
            if self.is_finer or not np.allclose(on_universe(term, self.ours.universe), theirs.mf, rtol=1e-10, atol=0.0)
        }


class Source:
    """A file's text, and the edits that are to be made in it."""

    def __init__(self, source: bytes) -> None:
        self.text = decode_source(source).encode()
        self.tree = ast.parse(self.text.decode())
        self.lines = [0, *(match.end() for match in re.finditer(b"\n", self.text))]
        self.edits: list[Edit] = []

    def replacing(self, node: Any, text: str) -> Edit:
        start, end = self.lines[node.lineno - 1], self.lines[node.end_lineno - 1]
        return Edit(start + node.col_offset, end + node.end_col_offset, text)

    def edited(self) -> str:
        text = self.text
        for start, end, new in sorted(set(self.edits), reverse=True):
            text = text[:start] + new.encode() + text[end:]
        return text.decode()


def with_genes_in_place(player: UserController) -> tuple[str, list[Genes]]:
    """Its source with new values where it writes its genes' starts, and the genes that it does not start by itself."""
    assert player.agent is not None
    source, left = Source(player.file.source), []
    literals = starting_literals(source.tree, player.class_name)
    needed = [x.name for x in parameters_of(getattr(player.file.module, player.class_name)) if x.default is x.empty]
    for genes in player.genes:
        literal, starts = literals.get(genes.name), numbers_in(genes.start)
        if literal is None or genes.name in needed or numbers_in(value_of(literal)) != starts:
            left.append(genes)
            continue
        values = numbers_in(genes.filled(player.agent.constants))
        for node, start, value in zip(number_nodes(literal), starts, values, strict=True):
            if value != start:
                source.edits.append(source.replacing(node, repr(float(value) if isinstance(start, float) else value)))
    return source.edited(), left


class Rewriter(Source):
    def __init__(self, player: UserController, spelling: Spelling) -> None:
        super().__init__(player.file.source)
        survey = Survey(replace(player, taken={}), afresh=True, tracer=Tracer()).play()
        self.player, self.spelling, self.file = player, spelling, str(player.path)
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self.nodes = defining_nodes(self.tree)
        self.afterwards: list[str] = []  # Statements for the end of the constructor.
        self.tuned, names = tuned_variables(player, survey)
        self.sites: dict[Variable, list[CallSite]] = defaultdict(list)
        self.uses: dict[tuple[Any, ...], set[tuple[object, Any]]] = defaultdict(set)  # Of each place in the source.
        self.made: dict[int, dict[FrameType, set[object]]] = defaultdict(dict)  # By each run of each line.
        for variable, site in survey.tracer.sites:
            self.sites[variable].append(site)
            self.uses[site[:4]].add((names.get(variable, id(variable)), site.label))
            for frame, line in self.own_calls(site):
                self.made[line].setdefault(frame, set()).add(names.get(variable, id(variable)))

    def rewritten(self) -> str:
        for each in self.tuned:
            if each.changed_terms() and not (self.in_place(each) or self.after_its_making(each)):
                self.when_built(each)
        return self.edited()

    def node_at(self, site: CallSite) -> Any:
        """The expression, if it is in this file and serves only one variable."""
        if site.file != self.file or len({name for name, _ in self.uses[site[:4]]}) > 1:
            return None
        written = self.nodes.get((site.line, site.method), [])
        run = sorted(place[3] for place in self.uses if place[:3] == site[:3])
        return written[run.index(site.instruction)] if len(written) == len(run) else None

    def in_place(self, tuned: Tuned) -> bool:
        edits, terms = [], tuned.changed_terms()
        for site in self.sites[tuned.theirs]:
            node = self.node_at(site)
            if site.method == "__init__" and tuned.is_finer:
                given = [*node.args[:1], *(x.value for x in node.keywords if x.arg == "universe")] if node else []
                if not given:
                    return False
                edits.append(self.replacing(given[0], self.spelling.universe(tuned.ours.universe)))
            elif site.method == "automf":
                if not node or not isinstance(node.func, ast.Attribute) or not self.stands_alone(self.parents[node]):
                    return False
                variable, labels = ast.unparse(node.func.value), list(tuned.theirs.terms)
                shapes = zip(labels, tuned.ours.terms.values(), strict=True)
                lines = [f"{variable}[{quoted(label)}] = {self.call(variable, x, tuned)}" for label, x in shapes]
                edits.append(self.replacing(node, f"\n{self.indent_of(node)}".join(lines)))
            elif site.method == "__setitem__" and site.label in terms:
                if not node or len(self.uses[site[:4]]) > 1 or not (value := self.value_for(node)):
                    return False
                edits.append(self.replacing(value, self.call(ast.unparse(node.value), terms[site.label], tuned)))
        self.edits += edits
        return bool(edits)

    def value_for(self, target: ast.expr) -> ast.expr | None:
        """What an assignment gives to one of its targets."""
        parent = self.parents[target]
        if isinstance(parent, ast.Assign):
            return parent.value if len(parent.targets) == 1 else None
        if isinstance(parent, ast.Tuple) and isinstance(values := self.value_for(parent), ast.Tuple):
            return values.elts[parent.elts.index(target)] if len(values.elts) == len(parent.elts) else None
        return None

    def own_calls(self, site: CallSite) -> list[tuple[FrameType, int]]:
        """Those in this file that run statements, as a comprehension or a lambda does not."""
        own = [(frame, line) for frame, line in site.calls if frame.f_code.co_filename == self.file]
        return [(frame, line) for frame, line in own if re.fullmatch(r"\w+|<module>", frame.f_code.co_name)]

    def after_its_making(self, tuned: Tuned) -> bool:
        """After the innermost statement that makes the same variables whenever it runs, and has a name for this."""
        for frame, line in (call for site in self.sites[tuned.theirs][-1:] for call in self.own_calls(site)):
            statement = self.statement_at(line)
            serves_alike = len(set(map(frozenset, self.made[line].values()))) == 1
            if statement and serves_alike and (lines := self.reaching(tuned, self.mentioned(statement, frame))):
                lines[0] += "  # Changed."
                end = [*self.lines, len(self.text) + 1][statement.end_lineno] - 1
                self.edits.append(Edit(end, end, "".join(f"\n{self.indent_of(statement)}{x}" for x in lines)))
                return True
        return False

    def statement_at(self, line: int) -> Any:
        """The outermost loop around a line in its function, or else its own statement, if others can follow that."""
        around: list[Any] = []
        for node in ast.walk(self.tree):
            if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0):
                around = [] if isinstance(node, SCOPES) else [*around, node]
        found = [each for each in around if isinstance(each, ast.For | ast.While)] or around[-1:]
        usable = found and not isinstance(found[0], ast.Return) and not self.indent_of(found[0]).strip()
        return found[0] if usable else None

    def mentioned(self, statement: Any, frame: FrameType) -> dict[str, Any]:
        """What a statement's names stood for just after it. A frame has only its last values, so those that are set
        again later are left out."""
        scope = statement
        while not isinstance(scope := self.parents[scope], (ast.Module, *SCOPES)):
            pass
        later = [x for x in ast.walk(scope) if isinstance(getattr(x, "ctx", None), ast.Store | ast.Del)]
        changed = tuple(f"{ast.unparse(x)}." for x in later if getattr(x, "lineno", 0) > statement.end_lineno)
        found: dict[str, Any] = {}
        for node in ast.walk(statement):
            if isinstance(node, ast.Name | ast.Attribute) and not f"{(name := ast.unparse(node))}.".startswith(changed):
                first, *rest = name.split(".")
                with suppress(KeyError, AttributeError):
                    value = reduce(inspect.getattr_static, rest, (frame.f_globals | frame.f_locals)[first])
                    found |= {} if name == "self" else {name: value}
        targets = [each.target for each in ast.walk(statement) if isinstance(each, ast.For)]
        counters = {ast.unparse(each) for target in targets for each in ast.walk(target)}
        return dict(sorted(found.items(), key=lambda each: each[0] in counters))  # Any other name says more.

    def reaching(self, tuned: Tuned, owners: dict[str, Any]) -> list[str]:
        """The statements that tune a variable which some named objects hold, by itself or in a system."""
        if names := [name for name, each in held_by(owners, "FuzzyVariable") if each is tuned.theirs]:
            return self.statements(names[0], tuned)
        systems = [name for name, each in held_by(owners) if tuned.theirs in parts_of(each).variables]
        return [tuned.within(systems[0]), *self.statements(FOUND, tuned)] if systems else []

    def when_built(self, tuned: Tuned) -> None:
        if tuned.path is None:
            problem = f'The terms of "{tuned.theirs.label}" have no lines of their own, and their system is not kept.'
            raise InputError(f"{problem} Build it in __init__, keep it in an attribute, and tune again.", self.file)
        self.afterwards += ["", tuned.within(tuned.path), *self.statements(FOUND, tuned)]

    def statements(self, variable: str, tuned: Tuned) -> list[str]:
        """They change the terms that rules may already hold, where an assignment would make new ones."""
        lines = [f"{variable}.universe = {self.spelling.universe(tuned.ours.universe)}"] if tuned.is_finer else []
        terms = tuned.changed_terms().items()
        return lines + [f"{variable}[{quoted(key)}].mf = {self.call(variable, term, tuned)}" for key, term in terms]

    def call(self, variable: str, term: Any, tuned: Tuned) -> str:
        return self.spelling.term(variable, term, tuned.ours.universe)

    def indent_of(self, node: Any) -> str:
        return self.text[self.lines[node.lineno - 1] :][: node.col_offset].decode()

    def stands_alone(self, statement: ast.AST) -> bool:
        return isinstance(statement, ast.Expr) and not self.indent_of(statement).strip()


def defining_nodes(tree: ast.Module) -> dict[tuple[int | None, str], list[ast.expr]]:
    """The expressions that may make a variable or a term, from left to right, by their line and the method they call.
    Python 3.10 tells only the line that is running, and not the column."""
    found: dict[tuple[int | None, str], list[ast.expr]] = defaultdict(list)
    for node in sorted((x for x in ast.walk(tree) if isinstance(x, ast.expr)), key=lambda x: x.col_offset):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            found[node.lineno, "__setitem__"].append(node)
        elif isinstance(node, ast.Call) and (method := METHODS.get(ast.unparse(node.func).rpartition(".")[2])):
            found[node.func.end_lineno, method].append(node)
    return found


def tuned_variables(player: UserController, survey: Survey) -> tuple[list[Tuned], dict[Variable, object]]:
    """Every variable that the agent has, and a name for each that is the same for those that are made again."""
    assert player.agent is not None and player.taken is not None
    found: dict[Variable, Tuned] = {}
    names: dict[Variable, object] = {}
    for control, taken in survey.systems.items():
        systems = [player.agent.system(name) for name in player.taken.get(taken.key, ())]
        inputs: list[tuple[str, Any]] = [(each.name, each) for each in systems[0].inputs] if systems else []
        outputs = [(player.links.outputs.get(each.name, each.name), each.output) for each in systems]
        for theirs, (name, ours) in zip(taken.parts.variables, [*inputs, *outputs], strict=False):
            path = survey.paths.get(control) or (found[theirs].path if theirs in found else None)
            found[theirs], names[theirs] = Tuned(theirs, ours, path), name
    return list(found.values()), names


def quoted(label: object) -> str:
    """In double quotes, where those need no escape."""
    text = repr(label.item() if isinstance(label, np.generic) else label)
    return f'"{text[1:-1]}"' if isinstance(label, str) and not {'"', "'"} & set(label) else text
