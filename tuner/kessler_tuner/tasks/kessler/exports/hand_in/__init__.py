"""Python files that use scikit-fuzzy itself, and a user's own controller with its tuned values."""
