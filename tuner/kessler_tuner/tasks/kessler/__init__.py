"""The Kessler asteroids game as a task."""
