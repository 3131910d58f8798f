"""Where a controller's source writes the numbers that an argument or an attribute starts with."""

import ast
from collections.abc import Iterator
from typing import Any

from kessler_tuner.tasks.kessler.controllers.genes import numbers_in


def starting_literals(tree: ast.Module, class_name: str) -> dict[str, ast.expr]:
    """By the name of each argument or attribute. A literal that several of them share belongs to the first."""
    variables = dict(assignments(tree.body))
    found: dict[str, ast.expr] = {}
    for kind in tree.body:
        if isinstance(kind, ast.ClassDef) and kind.name == class_name:
            for name, expression in starting_expressions(kind):
                within = [variables.get(x.id, x) if isinstance(x, ast.Name) else x for x in ast.walk(expression)]
                lists = [x for each in within for x in ast.walk(each) if isinstance(x, ast.List | ast.Tuple | ast.Dict)]
                literal = max([expression, *lists], key=lambda each: len(numbers_in(value_of(each))))
                if numbers_in(value_of(literal)) and literal not in found.values():
                    found.setdefault(name, literal)
    return found


def starting_expressions(kind: ast.ClassDef) -> Iterator[tuple[str, Any]]:
    """Defaults, what stands in for an argument that is None, and then assignments to attributes."""
    for method in kind.body:
        if isinstance(method, ast.FunctionDef) and method.name == "__init__":
            named = method.args.kwonlyargs, method.args.kw_defaults
            defaults = [
                *zip(method.args.args[::-1], method.args.defaults[::-1], strict=False),
                *zip(*named, strict=True),
            ]
            yield from ((argument.arg, default) for argument, default in defaults if default)
            arguments = {each.arg for each in [*method.args.args[1:], *method.args.kwonlyargs]}
            for node in ast.walk(method):
                if isinstance(node, ast.If | ast.IfExp | ast.BoolOp):
                    test = node.values[0] if isinstance(node, ast.BoolOp) else node.test
                    yield from ((x.id, node) for x in ast.walk(test) if isinstance(x, ast.Name) and x.id in arguments)
            for target, value in assignments(method.body):
                if target.startswith("self.") and (name := target.removeprefix("self.")).isidentifier():
                    yield name, value
    yield from assignments(kind.body)


def assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for statement in body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            yield ast.unparse(target), statement.value


def value_of(node: Any) -> Any:
    """None, unless it is a literal."""
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None


def number_nodes(literal: ast.expr) -> list[ast.expr]:
    """In the order of `numbers_in`."""
    if isinstance(literal, ast.List | ast.Tuple | ast.Dict):
        items = literal.values if isinstance(literal, ast.Dict) else literal.elts
        return [node for item in items for node in number_nodes(item)]
    return [literal] if numbers_in(value_of(literal)) else []
