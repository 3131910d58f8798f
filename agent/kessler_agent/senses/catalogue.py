"""The built-in senses, by name."""

from kessler_agent.senses.asteroids import ASTEROID_SENSES
from kessler_agent.senses.danger import DANGER_SENSES
from kessler_agent.senses.plans import PLAN_SENSES
from kessler_agent.senses.rings import RING_SENSES
from kessler_agent.senses.shots import SHOT_SENSES
from kessler_agent.senses.supplies import SUPPLY_SENSES
from kessler_agent.senses.tactics import TACTICAL_SENSES

SENSES = ASTEROID_SENSES | SHOT_SENSES | PLAN_SENSES | DANGER_SENSES | RING_SENSES | SUPPLY_SENSES | TACTICAL_SENSES
