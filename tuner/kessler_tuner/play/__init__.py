"""Scenarios, the two engines, scores and parallel runs."""
