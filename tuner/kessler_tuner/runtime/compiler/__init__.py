"""Compiles plain functions with Numba. Each service, sense and policy is a unit, compiled only if it is used.

Numba translates each function once, without optimising it. LLVM then optimises a whole unit once, and a unit calls the
services that it needs by name. So an edit to a user's file compiles only that file.
"""
