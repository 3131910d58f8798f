"""Where games start: built-in families, and users' files."""
