"""What runs code for any task: workers, Dask, the compiler, and the loader of users' code."""
