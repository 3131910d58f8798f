"""The picture of an entry's ship."""

import io
import zlib
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from kessler_agent.errors import InputError, located
from kessler_agent.files.documents import read_bytes

SUFFIXES = {"PNG": ".png", "JPEG": ".jpg"}  # The game looks for no others.
SIDE = 128  # px
DART = [(64, 4), (120, 122), (64, 92), (8, 122)]  # The game takes a ship to point upwards.


class Sprite(NamedTuple):
    data: bytes
    suffix: str


def sprite_for(team: str, path: Path | None) -> Sprite:
    """Without a file, a plain ship in a colour of the team's own."""
    if path is None:
        image, buffer = Image.new("RGBA", (SIDE, SIDE)), io.BytesIO()
        ImageDraw.Draw(image).polygon(DART, f"hsl({zlib.crc32(team.encode()) % 360}, 80%, 60%)", "white", 4)
        image.save(buffer, "PNG")
        return Sprite(buffer.getvalue(), ".png")
    with located(path):
        data = read_bytes(path)
    try:
        with Image.open(io.BytesIO(data), formats=list(SUFFIXES)) as image:
            image.load()
            return Sprite(data, SUFFIXES.get(str(image.format), ".jpg"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError("This is not a whole PNG or JPEG picture. Give a .png or .jpg file.", str(path)) from None
