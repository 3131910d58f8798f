"""Joins modules of the agent package into one source text."""

import ast
from collections.abc import Iterable
from pathlib import Path

import kessler_agent

PACKAGE = kessler_agent.__name__


def bundle(module_names: Iterable[str]) -> str:
    """These modules and all of ours that they import, each after what it needs, below the other imports."""
    imports: set[str] = set()
    sections: dict[str, str] = {}

    def add(name: str) -> None:
        if name in sections:
            return
        parts = name.split(".")[1:]
        source = Path(kessler_agent.__file__).parent.joinpath(*parts).with_suffix(".py").read_text(encoding="utf-8")
        tree = ast.parse(source)
        header = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in header:
            if isinstance(node, ast.Import):
                imports.add(ast.unparse(node))
            elif node.module and node.module.startswith(PACKAGE):
                add(node.module)
            else:
                imports.update(f"from {node.module} import {alias.name}" for alias in node.names)
        title = "".join(f"# {line}".rstrip() + "\n" for line in (ast.get_docstring(tree) or "").splitlines())
        body = source.splitlines()[(header or tree.body[:1])[-1].end_lineno :]
        sections[name] = f"# ---- {'.'.join(parts)} ".ljust(120, "-") + f"\n{title}\n" + "\n".join(body).strip() + "\n"

    for name in module_names:
        add(name)
    return (
        "\n".join(sorted(imports, key=lambda line: (line.startswith("from"), line)))
        + "\n\n"
        + "\n\n".join(sections.values())
    )
