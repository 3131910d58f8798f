"""Joins modules of the agent package into one source text."""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import TypeGuard

import kessler_agent

PACKAGE = kessler_agent.__name__


def bundled_modules(module_names: Iterable[str]) -> dict[str, str]:
    """The source of these modules and of all of ours that they import, each after what it needs."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            path = Path(kessler_agent.__file__).parent.joinpath(*name.split(".")[1:]).with_suffix(".py")
            source = path.read_text(encoding="utf-8")
            for node in filter(is_ours, ast.parse(source).body):
                add(node.module or "")
            sources[name] = source

    for name in module_names:
        add(name)
    return sources


def is_ours(node: ast.stmt) -> TypeGuard[ast.ImportFrom]:
    return isinstance(node, ast.ImportFrom) and (node.module or "").startswith(PACKAGE)


def bundle(module_names: Iterable[str]) -> str:
    """Those modules as one, below the other imports."""
    imports: set[str] = set()
    sections = []
    for name, source in bundled_modules(module_names).items():
        tree = ast.parse(source)
        header = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in header:
            if isinstance(node, ast.Import):
                imports.add(ast.unparse(node))
            elif not is_ours(node):
                imports.update(f"from {node.module} import {alias.name}" for alias in node.names)
        title = "".join(f"# {line}".rstrip() + "\n" for line in (ast.get_docstring(tree) or "").splitlines())
        body = "\n".join(source.splitlines()[(header or tree.body[:1])[-1].end_lineno :]).strip()
        sections.append(f"# ---- {name.partition('.')[2]} ".ljust(120, "-") + f"\n{title}\n{body}\n")
    return "\n".join(sorted(imports, key=lambda line: (line.startswith("from"), line))) + "\n\n" + "\n\n".join(sections)


def literal(value: object, indent: str = "") -> str:
    """Python source for a table, with a line for each key and each sentence. Users' text goes through repr."""
    inner = indent + "    "
    if isinstance(value, dict):
        lines = "".join(f"{inner}{key!r}: {literal(item, inner)},\n" for key, item in value.items())
        return f"{{\n{lines}{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], str):
        return "[\n" + "".join(f"{inner}{item!r},\n" for item in value) + f"{indent}]"
    return repr(value)
