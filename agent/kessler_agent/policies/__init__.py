"""The controllers that turn the outputs of an agent's rules into actions."""

DECISION_MODULES = (
    "fuzzy.steps",
    "fuzzy.centroid",
    "fuzzy.inference",
    "world",
    "geometry",
    "catalogue",
    "mind",
    "observation",
    "forecast",
    "aiming",
    "surroundings",
    "senses",
    "policies.paper",
    "policies.marksman",
    "policies.decide",
)
"""The modules that make a decision, in the subset of Python that Numba compiles."""
