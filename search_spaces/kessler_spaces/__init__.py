"""What a study may move, and within what bounds. Private: use `kessler_tuner`."""
