from hypothesis.internal.conjecture import providers

# Hypothesis also draws from the constants of whichever of our modules happen to be imported, so its seeded examples
# would change with the order in which the tests run.
assert hasattr(providers, "_get_local_constants")
providers._get_local_constants = lambda: providers._local_constants
