"""Reading and writing the files that users edit."""

import codecs
import difflib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import tomli
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from kessler_agent.errors import InputError
from kessler_agent.files.access import note_read, write_bytes

MAX_FILE_BYTES = 20_000_000
NEWEST_VERSION = 3  # Of any of our formats but the agent file.
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SLASHES = "A backslash has a meaning of its own there, so write a path with forward slashes, as in agents/mine.toml."
COMMON_MISTAKES = {  # In a line that cannot be parsed.
    r"\\": SLASHES,
    "^```": "Remove the fence of backticks that was copied with the text.",
    r"[^\S \t]": "Retype the special space as a plain one.",
    r"[\u2018-\u201e]": "Use straight quotes.",
    r"=\s*-?\d+,\d+\s*$": "Write decimals with a point.",
    r"[=:]\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
}

Caseless = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
"""Annotates a choice of lower-case words, so that users may write them in any case."""


def forward_slashes(value: object) -> object:
    """A path that was written on Windows serves on every system."""
    if not isinstance(value, str):
        return value
    path, bracket, arguments = value.partition("(") if re.search(r"\.py:\w*\(", value) else (value, "", "")
    if re.search("[\a\b\t\n\v\f\r]", path.strip(" \r\n")):
        raise ValueError(f"The path in quotes was read as {json.dumps(value)}, with a control character. {SLASHES}")
    return path.replace("\\", "/") + bracket + arguments


Portable = BeforeValidator(forward_slashes)


def readable_version(version: object, newest: int = NEWEST_VERSION) -> object:
    if isinstance(version, int) and version > newest:
        raise ValueError(f"Format version {version} is newer than this kessler-tuner reads. Upgrade kessler-tuner")
    return version


FormatVersion = Annotated[int, BeforeValidator(readable_version)]


class Section(BaseModel):
    """A table of a user's file. Its keys may be in any letter case, and an unknown key is an error."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def known_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        spelt = [field.alias or name for name, field in cls.model_fields.items()]
        known = {name.lower(): name for name in spelt}
        tidy = {}
        for key, value in table.items():
            name = key if key in spelt else known.get(str(key).strip().lower())
            if name is None:
                close = difflib.get_close_matches(str(key).strip().lower(), known, n=1)
                fix = f'Did you mean "{known[close[0]]}"?' if close else f"The keys here are: {', '.join(spelt)}"
                raise ValueError(f'Unknown key "{key}". {fix}')
            if name in tidy:
                raise ValueError(f'The key "{name}" is given twice. Keep one')
            tidy[name] = value
        return tidy


SectionType = TypeVar("SectionType", bound=BaseModel)


def validate(schema: type[SectionType], table: object) -> SectionType:
    """Check a table's shape, and name the place of its first fault."""
    try:
        return schema.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "This should")
    if fault["type"] == "missing":
        problem = "This key is missing. Add it"
    elif fault["type"] == "model_type":
        problem = "This should be a table of keys and values"
    elif fault["type"] != "value_error":
        problem += f", but is {repr(fault['input'])[:60]}"
        if fault["type"] in ("int_type", "float_type") and isinstance(fault["input"], str):
            problem += ". Write a number without quotes"
    raise InputError(problem if problem.endswith((".", "?")) else f"{problem}.", place)


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Call it inside `located(path)`."""
    note_read(path)
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"The file is larger than the limit of {max_bytes // 1_000_000} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The file cannot be read ({error.strerror}). Check the path.") from None


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """A file's text, without any byte-order mark and with plain newlines. Call it inside `located(path)`."""
    try:
        text = read_bytes(path, max_bytes).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise not_utf8(error.object) from None
    if not text.strip():
        raise InputError("The file is empty.")
    return text


def not_utf8(data: bytes) -> InputError:
    if data.startswith(UTF16_MARKS):
        fix = "In Notepad, choose Save as and the encoding UTF-8; or write it with | Out-File -Encoding utf8 NAME."
        return InputError(f"The file is UTF-16, as PowerShell's > makes it. Save it again as UTF-8. {fix}")
    return InputError("The file is not UTF-8 text. Save it again as UTF-8.")


def read_data(path: Path) -> Any:
    """The contents of a JSON or TOML file. Call it inside `located(path)`."""
    text = read_text(path)
    kind = "JSON" if path.suffix.lower() == ".json" else "TOML"
    try:
        return json.loads(text) if kind == "JSON" else tomli.loads(text)
    except ValueError as error:
        raise InputError(f"This is not valid {kind}: {error}.{cause_of(str(error), text)}") from None
    except RecursionError:
        raise InputError("Lists or tables nest too deeply.") from None


def cause_of(message: str, text: str) -> str:
    """The parsers give only the place of a fault, so this quotes what stands there, and names the usual causes."""
    place, lines = re.search(r"line (\d+),? column (\d+)", message), text.split("\n")
    row, column = (int(place[1]) - 1, int(place[2]) - 1) if place else (len(lines) - 1, len(lines[-1]))
    line, before = lines[row], "".join([*lines[:row], lines[row][:column]]).rstrip()
    if line[column : column + 1] in ("]", "}") and before.endswith(","):
        return " Remove the comma before that bracket."
    quoted = line[max(0, column - 40) : column + 40].strip(" \t")
    fixes = [fix for sign, fix in COMMON_MISTAKES.items() if re.search(sign, line)]
    advice = f" {fixes[0]}" if fixes else ""
    return f"{advice} The line has: {quoted}" if quoted else advice


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_if_free(path: Path, text: str) -> bool:
    """For a file that is interim or can be made again, so that it is not worth waiting or stopping for."""
    try:
        write_bytes(path, text.encode(), pauses=())
    except InputError:
        return False
    return True
