"""Users' own Python controllers."""
