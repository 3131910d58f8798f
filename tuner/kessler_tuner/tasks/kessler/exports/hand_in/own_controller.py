"""A user's own controller as one file: their source with the tuned terms in it, and then the class that plays."""

import ast
import builtins
import inspect
import logging
import pprint
import re
import textwrap
from collections.abc import Sequence
from importlib.util import decode_source
from types import ModuleType
from typing import Any

from kessler_agent.errors import InputError
from kessler_agent.files.imports import imports_of
from kessler_agent.fuzzy.definition import system_to_table
from kessler_agent.fuzzy.model import System
from kessler_tuner.exchange.bundle import bundle, literal
from kessler_tuner.study.origins import is_tuned
from kessler_tuner.tasks.kessler.controllers import adapter
from kessler_tuner.tasks.kessler.controllers.genes import Chromosome, Form, Gene, Genes, members
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.exports.hand_in.calls import Spelling
from kessler_tuner.tasks.kessler.exports.hand_in.checks import check_genes, check_outputs, check_play, needs_old_states
from kessler_tuner.tasks.kessler.exports.hand_in.in_place import Rewriter, with_genes_in_place
from kessler_tuner.tasks.kessler.exports.hand_in.rule_bases import check_rules, library_for, rules_class

HEADER = """# {made} by kessler-tuner. Play it with TunedController(), which is at the end of this file.
# {note}

"""
IN_PLACE = "The tuned values stand where the first ones did. All else is as its author wrote it."
ELSEWHERE = "Each tuned value stands where the first one did, or else at the end, for that class."
NOT_TUNED = "It is not the result of a study: none changed it, or it has been edited since."
CONSTRUCTOR = """def __init__(self, *arguments, **named):
    if not arguments:
        named = dict({arguments}) | named
    super().__init__(*arguments, **named)"""
PLAIN_ACTIONS = """def actions(self, ship_state, game_state):
    thrust, turn_rate, fire, *mine = super().actions(ship_state, game_state)
    return float(thrust), float(turn_rate), bool(fire), any(mine)  # The game takes none of NumPy's types."""
ADAPTED_ACTIONS = """def actions(self, ship_state, game_state):
    return _checked(super().actions(*_adapted(ship_state, game_state)))"""
RULE_BASE = """
return lambda tables: RuleBase([system_from_table(name, table) for name, table in tables.items()])"""

log = logging.getLogger(__name__)


def own_controller_source(player: UserController, in_scikit_fuzzy: bool) -> str:
    """With `in_scikit_fuzzy`, any rule bases of ours are written for that library. The file is tried before it is
    returned."""
    adapting = not in_scikit_fuzzy or needs_old_states(player)
    try:
        source = checked_source(HandIn(player, in_scikit_fuzzy, genes_in_place=True), adapting)
    except InputError:  # The numbers that its genes start from may serve something else too.
        if not player.genes:
            raise
        source = checked_source(HandIn(player, in_scikit_fuzzy, genes_in_place=False), adapting)
    log.info("The class to play is TunedController.")
    return source.replace("\n", "\r\n") if b"\r\n" in player.file.source else source


def checked_source(hand_in: "HandIn", adapting: bool) -> str:
    player, source = hand_in.player, hand_in.source(adapting)
    with player.file.blamed():
        error = check_outputs(player, source) if player.taken else None
    approximate = hand_in.in_scikit_fuzzy and player.rule_bases is not None
    check_play(player, source, approximate)
    if player.genes:
        check_genes(player, source, approximate)
    if error is not None:
        outputs = f"the same to {error:.0e} of their ranges" if error else "the very same"
        log.info("Checked in scikit-fuzzy itself: it plays as the winner does, and its outputs are %s.", outputs)
    return source


class HandIn:
    def __init__(self, player: UserController, in_scikit_fuzzy: bool, genes_in_place: bool) -> None:
        self.player, self.in_scikit_fuzzy, self.names = player, in_scikit_fuzzy, vars(player.file.module)
        self.text, self.afterwards = decode_source(player.file.source), list[str]()
        self.spelling = Spelling(self.alias_of("numpy"), self.alias_of("skfuzzy"))
        self.sections: list[str] = []  # Between their source and the class.
        if player.taken:
            rewriter = Rewriter(player, self.spelling)
            self.text, self.afterwards = rewriter.rewritten(), rewriter.afterwards
        genes = list(player.genes)
        if genes and genes_in_place:
            self.text, genes = with_genes_in_place(player)
        self.in_place = not (genes or self.afterwards) and player.rule_bases is None
        self.attributes = [f"{each.name} = {self.genes(each)}" for each in genes if not each.is_argument]
        fixed = {name: x for name, x in player.arguments.items() if name not in [each.name for each in player.genes]}
        self.arguments = [f"{name}={self.in_form(repr(x), x, player.form)}" for name, x in fixed.items()]
        self.arguments += [f"{each.name}={self.genes(each)}" for each in genes if each.is_argument]
        if player.rule_bases is not None:
            self.attributes.append(f"rule_base = {self.rule_bases()}")

    def alias_of(self, module: str) -> str:
        held = (name for name, each in self.names.items() if isinstance(each, ModuleType) and each.__name__ == module)
        return next(held, module)

    def genes(self, genes: Genes) -> str:
        """The expression that gives them, with their numbers under a name of their own."""
        assert self.player.agent is not None
        value = genes.filled(self.player.agent.constants)
        if not members(value):
            return repr(value)
        name = f"TUNED_{genes.name.upper()}"
        self.sections.append(f"{name} = {pprint.pformat(value, width=100, compact=True, sort_dicts=False)}")
        if genes.form == "array" and isinstance(value, list | tuple):
            return self.in_form(name, value, genes.form)
        self.sections.insert(0, "from copy import deepcopy")  # A controller may use its genes up.
        return self.in_form(f"deepcopy({name})", value, genes.form)

    def in_form(self, expression: str, value: Any, form: Form) -> str:
        if form == "plain" or not isinstance(value, list | tuple):
            return expression
        if form == "array":
            return f"{self.spelling.numpy}.array({expression}, dtype=float)"
        stand_in = f"{inspect.getsource(Gene)}\n\n{inspect.getsource(Chromosome)}\nreturn Chromosome"
        needed = "EasyGA" in imports_of([self.player.file.path], []).required
        maker = "from EasyGA.structure import Chromosome as _Chromosome" if needed else ""
        self.sections.append(maker or self.enclosed("_Chromosome", f"from typing import Any\n\n{stand_in}"))
        return f"_Chromosome({expression})"

    def rule_bases(self) -> str:
        every: list[Sequence[System]] = []

        def made(systems: Sequence[System]) -> Verbatim:
            every.append(systems)
            number = f"_{len(every)}" if len(every) > 1 else ""
            if self.in_scikit_fuzzy:
                check_rules(systems)
                self.sections.append(rules_class(f"TunedRules{number}", systems))
                return Verbatim(f"TunedRules{number}()")
            table = literal({system.name: system_to_table(system) for system in systems})
            self.sections.append(f"TUNED_RULES{number} = {table}")
            return Verbatim(f"_rule_base(TUNED_RULES{number})")

        first, expression = len(self.sections), repr(self.player.each_rule_base(made))
        if self.in_scikit_fuzzy:
            self.sections.insert(first, library_for([system for systems in every for system in systems]))
        else:
            self.sections.insert(first, "from math import inf, nan")
            library = bundle(["kessler_agent.fuzzy.definition", "kessler_agent.fuzzy.evaluation"])
            self.sections.append(self.enclosed("_rule_base", library + RULE_BASE))
        return expression

    def enclosed(self, names: str, code: str) -> str:
        """Code of ours inside a function, so that its names cannot clash with the user's. It returns `names`."""
        if hidden := sorted(name for name in self.names.keys() & vars(builtins) if not name.startswith("_")):
            code = f"from builtins import {', '.join(hidden)}\n\n{code}"  # As `from numpy import *` hides them.
        maker = f"_make{names.partition(',')[0]}"
        return f"def {maker}():\n{textwrap.indent(code.strip(), '    ')}\n\n\n{names} = {maker}()"

    def source(self, adapting: bool) -> str:
        sections, body = list(dict.fromkeys(self.sections)), ["\n".join(self.attributes)] if self.attributes else []
        if adapting:
            sections.append(
                self.enclosed("_adapted, _checked", f"{inspect.getsource(adapter)}\nreturn adapted, checked")
            )
        if self.arguments or self.afterwards:
            constructor = CONSTRUCTOR.format(arguments=", ".join(self.arguments))
            body.append("\n".join([constructor, *(textwrap.indent(each, "    ") for each in self.afterwards)]))
        body.append(ADAPTED_ACTIONS if adapting else PLAIN_ACTIONS)
        tuned = f"class TunedController({self.player.class_name}):\n" + textwrap.indent("\n\n".join(body), "    ")
        text = "\n\n\n".join(each.strip("\n").rstrip() for each in [self.text, *sections, tuned]) + "\n"
        needed = [name for name in self.spelling if name not in self.names and re.search(rf"[=(] ?{name}\.", text)]
        return self.header() + with_imports(text, needed)

    def header(self) -> str:
        if self.player.agent is None or not is_tuned(self.player.agent):
            return HEADER.format(made="Written", note=NOT_TUNED)
        return HEADER.format(made="Tuned", note=IN_PLACE if self.in_place else ELSEWHERE)


class Verbatim(str):
    """Stands for itself within the repr of a list or a dict."""

    def __repr__(self) -> str:
        return str(self)


def with_imports(text: str, modules: list[str]) -> str:
    """Before its first import, or after any from __future__."""
    imports: list[Any] = [x for x in ast.parse(text).body if isinstance(x, ast.Import | ast.ImportFrom)]
    future = [each.end_lineno for each in imports if getattr(each, "module", "") == "__future__"]
    line, lines = max(future) if future else imports[0].lineno - 1 if imports else 0, text.split("\n")
    return "\n".join([*lines[:line], *(f"import {name}" for name in modules), *lines[line:]])
