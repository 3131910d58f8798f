"""The benchmarks of the paper by the winners of XFC 2022."""
