"""Reading an agent's code, and keeping a copy of it with an outline of what it declares."""

import os
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from kessler_agent.code import Code, Declared, run_code_once
from kessler_agent.errors import InputError, located
from kessler_agent.files.documents import read_text, write_text
from kessler_agent.files.imports import imports_of

MAX_MODULES = 100
OUTLINE = "declared.json"


def read_code(home: Path, name: str, run: bool) -> Code:
    path = home / name.replace("\\", "/")
    if path.suffix.lower() != ".py":
        raise InputError('Give a Python file, such as code = "mine.py".', "code")
    path, files = path.parent.resolve() / path.name, {}
    modules = [each for each in imports_of([path], [path.parent]).files if each.is_relative_to(path.parent)]
    if len(modules) > MAX_MODULES:
        raise InputError(f"It imports more than {MAX_MODULES} files beside it. Install those as a package.", name)
    for module in modules:
        with located(file := module.relative_to(path.parent).as_posix()):
            empty = module.name == "__init__.py" and not module.read_bytes().strip()
            files[file] = "" if empty else read_text(module)
    return Code(tuple(files.items()), str(path.resolve()), None if run else read_outline(path.parent / OUTLINE))


def outlines() -> TypeAdapter[list[Declared]]:
    return TypeAdapter(list[Declared], config=ConfigDict(ser_json_inf_nan="constants"))


def read_outline(path: Path) -> Declared:
    with located(path):
        try:
            [outline] = outlines().validate_json(read_text(path))
        except (InputError, ValidationError, ValueError):
            raise InputError("This is missing or damaged. Run tune on this folder again to restore it.") from None
    return outline


def copy_code(code: Code, folder: Path) -> Code:
    """The same code, in another folder. If that holds other code, such as an edited copy, it is left for the next."""
    folders = chain([folder], (folder.with_name(f"{folder.name}-{number}") for number in count(2)))
    folder = next(each for each in folders if all(is_free_for(text, each / name) for name, text in code.files))
    for name, text in code.files:
        if not (folder / name).exists():
            write_text(folder / name, text)
    no_functions = {"__all__": {"__all__": {"__all__": {"function"}}}}
    outline = outlines().dump_json([run_code_once(code.files)], indent=1, exclude=no_functions)
    write_text(folder / OUTLINE, outline.decode() + "\n")
    return replace(code, path=str((folder / code.name).resolve()))


def is_free_for(text: str, path: Path) -> bool:
    return not path.exists() or path.read_text(encoding="utf-8-sig", errors="replace") == text


def path_to(code: Code, home: Path) -> str:
    try:
        return Path(os.path.relpath(code.path or code.name, home.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return Path(code.path).as_posix()
