"""What plays: fuzzy inference, senses, policies and agent files. Private: use `kessler_tuner`."""
