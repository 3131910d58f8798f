"""`tune paper --trials 1600`, on its own test games in kesslergame. Give seeds to run others than 0."""

import sys
import tempfile

from kessler_tuner import tune

if __name__ == "__main__":
    for seed in map(int, sys.argv[1:] or [0]):
        with tempfile.TemporaryDirectory() as folder:
            test = tune("paper", folder, trials=1600, seed=seed).summary.outcome.test
        hits, accuracy = (next(each for each in test.figures if each.measure == x) for x in ("hits", "accuracy"))
        print(f"Seed {seed}, {test.cases} {test.kind}")
        rise = hits.difference.mean / hits.before.mean
        print(f"  hits      {hits.before.mean:.1f} to {hits.after.mean:.1f}, {rise:+.0%}: {hits.difference}")
        print(f"  accuracy  {accuracy.before.mean:.1%} to {accuracy.after.mean:.1%}: {accuracy.difference}")
