"""Commands that are printed for the user to paste."""

import os
import re
import shlex
from pathlib import PurePath

PLAIN = re.compile(r"[\w./:=+-]+")
SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`!\\]')


def command_line(*words: object) -> str:
    """With forward slashes and double quotes, which cmd.exe, PowerShell and POSIX shells all read alike."""
    return " ".join(["kessler-tuner", *(quoted(with_slashes(word)) for word in words)])


def with_slashes(word: object) -> str:
    """A text such as games\\walls.json:4 holds a path too."""
    return word.as_posix() if isinstance(word, PurePath) else str(word).replace(os.sep, "/")


def quoted(word: str) -> str:
    if PLAIN.fullmatch(word):
        return word
    # No quoting of these serves every shell. Single quotes at least keep a shell from running part of the word.
    return shlex.quote(word) if SPECIAL_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'
