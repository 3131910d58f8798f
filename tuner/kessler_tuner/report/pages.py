"""The colours and the way of writing numbers that all the pages share."""

import math
from itertools import cycle, islice

# From the colour-blind safe palettes of Okabe and Ito, and of Paul Tol. No term has an agent's colour.
BEFORE, AFTER = "#8a919c", "#0072b2"
TERM_COLOURS = ("#009e73", "#e69f00", "#882255", "#56b4e9", "#332288", "#cc79a7", "#999933")
BAND_COLOURS, LAST_BAND = ("#d55e00", "#e6b400", "#009e73", "#56b4e9", "#cc79a7", "#882255", "#999933"), "#aab4c3"


def band_colours(count: int) -> list[str]:
    """For a policy's zones or modes, of which the first is the most urgent and the last is all that is left."""
    return [*islice(cycle(BAND_COLOURS), count - 1), LAST_BAND]


def term_colours(*names: str) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), cycle(TERM_COLOURS)))


def number(value: float, digits: int = 3, sign: str = "-") -> str:
    """To some significant digits, but with every whole digit and a true minus sign."""
    if not math.isfinite(value):
        return "none" if math.isnan(value) else "∞" if value > 0.0 else "−∞"
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return f"{value + 0.0:{sign},{'.0f' if whole else f'.{digits}g'}}".replace("-", "−")
