"""Points that move in straight lines. The formulas have no loops, so that loops over them vectorise."""

import math

from kessler_agent.game.world import NEVER, Asteroids
from kessler_agent.intrinsics import padded

TINY = 1e-9
ROUNDER = 1.5 * 2.0**52  # A sum this large keeps no fraction.
FIXED_POINT_STEP = 2.0**-36
BLOCK = 56  # Cases that a broad phase tests at a time. It marks those worth a closer look as the bits of one integer.


def first_bits(bits: int, count: int) -> int:
    """A block's marks, without those of a padded loop's spare cases."""
    return bits & ((1 << count) - 1)


def to_fixed_point(value: float) -> int:
    """A sum of whole numbers is the same in any order, so a loop that adds these can vectorise."""
    return int(value * (1.0 / FIXED_POINT_STEP))


def frame_end(moment: float, dt: float) -> float:
    """The end of the frame that holds this moment."""
    return (moment * (1.0 / dt) + 0.500001 + ROUNDER - ROUNDER) * dt


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def lesser(a: float, b: float) -> float:
    return a if a < b else b


def greater(a: float, b: float) -> float:
    return a if a > b else b


def wrap(position: float, span: float) -> float:
    return position if 0.0 <= position < span else position % span


def remainder(position: float, span: float) -> float:
    """As `wrap`, but for its last bits. It has no branch, so a loop over it vectorises."""
    return position - span * (position * (1.0 / span) - 0.5 + ROUNDER - ROUNDER)


def nearest_offset(offset: float, span: float) -> float:
    """The shorter way round a map that wraps every `span`."""
    return offset - span if offset > 0.5 * span else offset + span if offset < -0.5 * span else offset


def bearing(x: float, y: float, facing_x: float, facing_y: float) -> float:
    """Degrees anticlockwise from one direction to (x, y), from -180 to 180, to within 0.0002°."""
    ahead, left = x * facing_x + y * facing_y, y * facing_x - x * facing_y
    along, across = abs(ahead), abs(left)
    steep = across > along
    z = (along if steep else across) / ((across if steep else along) + TINY)
    s = z * z  # A minimax polynomial for the arctangent on [0, 1]; math.atan2 would cost more than all the rest.
    angle = z * (57.2944766 + s * (-19.057921 + s * (11.0892234 + s * (-6.671112 + s * (3.016813 - s * 0.6715753)))))
    angle = 90.0 - angle if steep else angle
    angle = 180.0 - angle if ahead < 0.0 else angle
    return -angle if left < 0.0 else angle


def on_course(x: float, y: float, vx: float, vy: float, reach: float) -> bool:
    """Whether that point's line passes within reach, which takes no root or division to tell."""
    miss = x * vy - y * vx
    return miss * miss <= reach * reach * (vx * vx + vy * vy)


def first_contact(x: float, y: float, vx: float, vy: float, reach: float, start: float, end: float) -> float:
    """The first moment from `start` to `end` at which that point is within reach, or NEVER."""
    speed_squared, closing = vx * vx + vy * vy + TINY, -(x * vx + y * vy)
    discriminant = closing * closing - speed_squared * (x * x + y * y - reach * reach)
    if discriminant < 0.0:
        return NEVER
    root, scale = math.sqrt(discriminant), 1.0 / speed_squared
    enters, leaves = (closing - root) * scale, (closing + root) * scale
    moment = enters if enters > start else start
    return moment if moment <= leaves and moment < end else NEVER


def catch_up(x: float, y: float, vx: float, vy: float, speed: float, head_start: float) -> float:
    """Seconds that a shot needs to meet a point, if it sets out `head_start` from the origin, or NEVER."""
    gap = x * x + y * y - head_start * head_start
    closing = speed * head_start - (x * vx + y * vy)
    discriminant = closing * closing + (speed * speed - vx * vx - vy * vy) * gap
    divisor = closing + math.sqrt(discriminant if discriminant > 0.0 else 0.0)
    if gap <= 0.0:
        return 0.0
    return gap / divisor if discriminant >= 0.0 and divisor > TINY else NEVER


def time_to_edge(position: float, velocity: float, span: float) -> float:
    """Seconds until a coordinate leaves the range from 0 to `span`."""
    if -TINY < velocity < TINY:
        return NEVER
    return ((span if velocity > 0.0 else 0.0) - position) / velocity


def is_within(asteroids: Asteroids, i: int, x: float, y: float, radius: float) -> bool:
    """Whether an asteroid's centre lies in a circle, not across the map's edges."""
    dx, dy = asteroids.x[i] - x, asteroids.y[i] - y
    return dx * dx + dy * dy <= radius * radius


def any_within(asteroids: Asteroids, x: float, y: float, radius: float) -> bool:
    xs, ys, count, found = asteroids.x, asteroids.y, asteroids.count, 0
    for i in range(padded(count)):
        dx, dy = xs[i] - x, ys[i] - y
        if dx * dx + dy * dy <= radius * radius and i < count:
            found += 1
    return found > 0


def nearest_asteroid(asteroids: Asteroids, x: float, y: float) -> tuple[int, float]:
    """Which lies nearest to a point, not across the map's edges, and the square of its distance."""
    nearest, least = 0, math.inf
    for i in range(asteroids.count):
        dx, dy = asteroids.x[i] - x, asteroids.y[i] - y
        if dx * dx + dy * dy < least:
            nearest, least = i, dx * dx + dy * dy
    return nearest, least
