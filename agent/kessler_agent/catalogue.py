"""The senses that an agent file may name as inputs. `senses` measures them."""

from typing import NamedTuple


class Sense(NamedTuple):
    code: int
    unit: str
    meaning: str


DISTANCE, ORIENTATION, SIZE = range(3)

SENSES = {
    "distance": Sense(DISTANCE, "px", "from the ship's centre to the asteroid's, not across the map's edges"),
    "orientation": Sense(ORIENTATION, "°", "between the ship's heading and the asteroid, 0 to 180"),
    "size": Sense(SIZE, "size", "1 (smallest) to 4"),
}
