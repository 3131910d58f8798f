"""A competition entry: the zip that the organisers ask for."""
