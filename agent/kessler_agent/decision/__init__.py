"""A decision: the state that a policy works with, and a frame from its start to its action."""
