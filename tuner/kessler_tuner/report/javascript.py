"""Our inference as JavaScript, so that the report's viewer runs the very steps that the agent does.

What is compiled keeps to a small subset of Python, which is all that is translated. Anything else is an error.
"""

import ast
import inspect
import json
from functools import cache
from typing import Any

from kessler_agent.fuzzy.inference import run_steps

OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.RShift: ">>", ast.BitAnd: "&"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.And: "&&", ast.Or: "||", ast.Not: "!", ast.USub: "-"},
}
BUILT_IN = {
    **{name: f"Math.{name}" for name in ("min", "max", "abs")},
    **{f"math.{name}": f"Math.{name}" for name in ("sqrt", "exp", "log", "pow", "cos", "floor", "ceil")},
    **{"int": "Math.trunc", "float": "Number", "math.isnan": "Number.isNaN"},
    **{"math.pi": "Math.PI", "math.inf": "Infinity", "math.nan": "NaN", "True": "true", "False": "false"},
}


@cache
def inference_script() -> str:
    """It defines `engine`, which holds `run_steps` and each function and constant that it reaches."""
    parts: dict[str, str] = {}
    waiting: dict[str, Any] = {"run_steps": run_steps}
    while waiting:
        name, value = waiting.popitem()
        if inspect.isfunction(value):
            [node] = ast.parse(inspect.getsource(value)).body
            assert isinstance(node, ast.FunctionDef)
            parts[name] = function(node)
            waiting |= {key: x for key, x in inspect.getclosurevars(value).globals.items() if key not in parts}
        elif isinstance(value, int | float):
            parts[name] = f"const {name} = {json.dumps(value)};"
    return "\n".join(
        ['"use strict";', "const engine = (() => {", *parts.values(), f"return {{{', '.join(parts)}}};", "})();"]
    )


def function(node: ast.FunctionDef) -> str:
    arguments = [argument.arg for argument in node.args.args]
    stored = {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}
    locals_ = "".join(f"let {name_of(name)}; " for name in sorted(stored - {*arguments}))
    body = node.body[1:] if ast.get_docstring(node) else node.body
    return f"function {node.name}({', '.join(map(name_of, arguments))}) {{ {locals_}{block(body)} }}"


def name_of(name: str) -> str:
    return f"{name}_" if name in ("case", "default", "new", "this", "var") else name


def block(nodes: list[ast.stmt]) -> str:
    return " ".join(map(statement, nodes))


def statement(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets, value):
            return f"{' = '.join(map(expression, [*targets, value]))};"
        case ast.AugAssign(target, operator, value):
            return f"{expression(target)} {OPERATORS[type(operator)]}= {expression(value)};"
        case ast.If(test, body, otherwise):
            return f"if ({expression(test)}) {{ {block(body)} }} else {{ {block(otherwise)} }}"
        case ast.While(test, body, []):
            return f"while ({expression(test)}) {{ {block(body)} }}"
        case ast.For(target, ast.Call(ast.Name("range"), ends), body, []) if len(ends) <= 2:
            first, last = ["0", *map(expression, ends)][-2:]
            return f"for (let $ = {first}, $end = {last}; $ < $end; $++) {{ {expression(target)} = $; {block(body)} }}"
        case ast.Return(value):
            return f"return {expression(value) if value else ''};"
        case ast.Expr(value):
            return f"{expression(value)};"
        case ast.Break() | ast.Continue():
            return f"{ast.unparse(node)};"
    raise NotImplementedError(ast.unparse(node))


def expression(node: ast.expr) -> str:
    if (text := ast.unparse(node)) in BUILT_IN:
        return BUILT_IN[text]
    match node:
        case ast.Constant(int() | float()) | ast.Name():
            return name_of(text)
        case ast.Attribute(owner, field) if not text.startswith("math."):
            return f"{expression(owner)}.{field}"
        case ast.Subscript(owner, index):
            return f"{expression(owner)}[{expression(index)}]"
        case ast.Tuple(items):
            return f"[{', '.join(map(expression, items))}]"
        case ast.Call(callee, arguments, []):
            return f"{expression(callee)}({', '.join(map(expression, arguments))})"
        case ast.UnaryOp(sign, operand):
            return f"({OPERATORS[type(sign)]}{expression(operand)})"
        case ast.BinOp(left, ast.FloorDiv(), right):
            return f"Math.floor({expression(left)} / {expression(right)})"
        case ast.BinOp(left, operator, right):
            return f"({expression(left)} {OPERATORS[type(operator)]} {expression(right)})"
        case ast.BoolOp(connective, parts):
            return f"({f' {OPERATORS[type(connective)]} '.join(map(expression, parts))})"
        case ast.Compare(first, comparisons, rest):
            links = zip([first, *rest], comparisons, rest, strict=False)
            return f"({' && '.join(f'{expression(a)} {OPERATORS[type(by)]} {expression(b)}' for a, by, b in links)})"
        case ast.IfExp(test, yes, no):
            return f"({expression(test)} ? {expression(yes)} : {expression(no)})"
    raise NotImplementedError(text)
