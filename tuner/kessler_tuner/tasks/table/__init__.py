"""A table of examples as a task."""
