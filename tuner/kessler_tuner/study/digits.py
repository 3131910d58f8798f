"""How many digits a figure gets. The terminal, the pages and every repr write their figures with `written`."""

import math
from typing import NamedTuple

EXACT_DIGITS, LONE_DIGITS, MOST_DIGITS = 4, 3, 7  # Significant: with no luck in it, with no interval, and at most.


class Written(NamedTuple):
    mean: str
    interval: str  # Such as "38 to 52"; or nothing, if there is none or the figure is exact.


def written(mean: float, low: float | None, high: float | None, sign: str = "-") -> Written:
    """A mean and its interval, to the first significant digit of its half-width, or the second if that is 10 or more.

    With `sign="+"`, a gain has a plus.
    """
    if not math.isfinite(mean):
        return Written("none" if math.isnan(mean) else f"{mean:{sign}}".replace("inf", "∞"), "")
    if low is None or high is None or low == high or not math.isfinite(high - low):
        digits = EXACT_DIGITS if low == high == mean else LONE_DIGITS
        return Written(with_decimals(mean, max(0, decimals_for(mean, digits)), sign, padded=False), "")
    half_width = (high - low) / 2.0
    decimals = min(decimals_for(half_width, 1 if half_width < 10.0 else 2), decimals_for(max(-low, high), MOST_DIGITS))
    # An end is never rounded to zero, since the verdict depends on its side of zero.
    ends = [
        with_decimals(x, decimals if round(x, decimals) or not x else decimals_for(x, 1), sign) for x in (low, high)
    ]
    return Written(with_decimals(mean, decimals, sign), " to ".join(ends))


def decimals_for(value: float, significant_digits: int) -> int:
    """It is negative for tens, hundreds and so on."""
    return significant_digits - 1 - math.floor(math.log10(abs(value))) if value else 0


def with_decimals(value: float, decimals: int, sign: str, padded: bool = True) -> str:
    value = round(value, decimals) + 0.0  # That makes -0.0 into 0.0.
    if not value:
        sign = "-"
    if decimals > MOST_DIGITS or abs(value) >= 1e12:
        return f"{value:{sign}.{MOST_DIGITS}g}"
    text = f"{value:{sign},.{max(decimals, 0)}f}"
    return text if padded or "." not in text else text.rstrip("0").rstrip(".")
