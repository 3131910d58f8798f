"""What a user's Python file imports, found without running it."""

import ast
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple


class Imports(NamedTuple):
    files: list[Path]  # The user's own modules, starting with those that were given.
    others: list[str]  # The top-level names of all other modules.
    required: list[str]  # Those of the others that no function, `try` or `if` puts off or makes optional.


def imports_of(files: Sequence[Path], roots: Sequence[str | Path]) -> Imports:
    """Follow every import through the modules in `roots`, except those that serve only to run a file as a script."""
    found = Imports(list(dict.fromkeys(files)), [], [])
    for file in found.files:  # It grows.
        statements = statements_of(file, is_main=file == files[0])
        for node in (each for statement in statements for each in ast.walk(statement)):
            level = node.level if isinstance(node, ast.ImportFrom) else 0
            for parts in names_in(node):
                folders = list(file.parents)[level - 1 : level] if level else roots
                own = list(files_for(parts, folders))
                found.files.extend(each for each in own if each not in found.files)
                if not own and not level:
                    found.others.append(parts[0])
                    if node in statements:
                        found.required.append(parts[0])
    return Imports(found.files, list(dict.fromkeys(found.others)), list(dict.fromkeys(found.required)))


def statements_of(file: Path, is_main: bool) -> list[ast.stmt]:
    """Its top-level statements, less `if __name__ == "__main__"` and the main file's functions that only this uses."""
    try:
        kept = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError):  # It is compiled, or running it will tell what is wrong.
        return []
    dropped: list[ast.stmt] = [each for each in kept if is_main_guard(each)]
    while dropped:
        kept = [each for each in kept if each not in dropped]
        unused = variables_in(dropped) - variables_in(kept) if is_main else set()
        dropped = [each for each in kept if isinstance(each, ast.FunctionDef) and each.name in unused]
    return kept


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


def variables_in(statements: list[ast.stmt]) -> set[str]:
    return {node.id for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name)}


def names_in(node: ast.AST) -> list[list[str]]:
    """The dotted names that an import statement may load, in parts."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return []
    package = node.module.split(".") if isinstance(node, ast.ImportFrom) and node.module else []
    names = [package + alias.name.split(".") for alias in node.names]
    return [parts for parts in names if parts[0] != "kessler_agent"]


def files_for(parts: list[str], folders: Sequence[str | Path]) -> Iterator[Path]:
    """The file of each package and module along a dotted name, as far as those are in the folders."""
    for part in parts:
        if (spec := PathFinder.find_spec(part, list(map(str, folders)))) is None:
            return
        if spec.origin:
            yield Path(spec.origin)
        folders = list(spec.submodule_search_locations or ())
