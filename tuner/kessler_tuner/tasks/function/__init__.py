"""A user's cost function as a task."""
