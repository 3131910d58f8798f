"""Why a user's code cannot be compiled, at its own line and in a sentence."""

import linecache
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType

from kessler_agent.errors import InputError

SUBSET = 'Keep to what "What compiles" lists in the manual: numbers, tuples, lists, math and functions of your own.'
OURS = r"<<(.*?)>>"
# What Numba says, and what we say then. The first that fits is used.
ADVICE = {
    r"Untyped global name '(\w+)'": rf'"\1" cannot be used in compiled code. {SUBSET}',
    r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'": rf"\2.\1 cannot be compiled. {SUBSET}",
    r"Unknown attribute '(\w+)' of type Asteroid": r'An asteroid has no "\1". It has: number, x, y, vx, vy, size.',
    r"Unknown attribute '(\w+)' of type (?:read-only )?list of": r'This list has no "\1". Use a function or a loop.',
    r"Unknown attribute '(\w+)' of type (\w+)": r'A \2 has no "\1". Check the name.',
    r"STORE_GLOBAL": "A global cannot be changed in compiled code. Keep the value in a policy's memory.",
    r"IMPORT_NAME": "An import inside a function cannot be compiled. Move it to the top of the file.",
    r"Cannot unify|Can't unify": "A value here has a different type on different paths. Give it one, such as a number.",
    r">>> (\w+)\((.*?)\)\n": rf"\1 cannot be compiled for (\2). {SUBSET}",
    r"list_to_list": "A list here starts with whole numbers and is then given a float. Start it with 0.0.",
    r"": f"Numba cannot compile this. {SUBSET}",
}


def is_users(function: FunctionType) -> bool:
    return "_count_turn" in function.__globals__


def mistake(function: FunctionType, advice: str, line: int | None = None, said: str = "") -> InputError:
    """If Numba `said` something of ours, that is the better advice."""
    advice = found[1] if (found := re.search(OURS, said, re.S)) else advice
    file, line = function.__code__.co_filename, line or function.__code__.co_firstlineno
    return InputError(f"{advice}\n    {linecache.getline(file, line).strip()}", f"{file}, line {line}")


@contextmanager
def blaming(function: FunctionType, line: int | None = None) -> Iterator[None]:
    """Whatever fails while a user's function is compiled is theirs to mend."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not is_users(function):
            raise
        text = re.sub(r"\x1b\[[0-9;]*m", "", f"{error} {traceback.extract_tb(error.__traceback__)[-1].name}")
        advice = next(
            found.expand(each) for pattern, each in ADVICE.items() if (found := re.search(pattern, text, re.S))
        )
        file = re.escape(function.__code__.co_filename.rpartition("/")[2])
        place = re.search(rf'{file}(?:", line | \()(\d+)', text)
        raise mistake(function, advice, int(place[1]) if place else line, text) from error
