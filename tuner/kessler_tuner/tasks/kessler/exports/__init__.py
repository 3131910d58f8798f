"""An agent as a controller, a competition entry or a hand-in."""
