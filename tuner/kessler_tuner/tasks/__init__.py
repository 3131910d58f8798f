"""What a study can tune rules for: the Kessler game, a table, or a function."""
