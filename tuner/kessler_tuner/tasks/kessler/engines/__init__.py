"""Playing games, in the simulator or in kesslergame."""
