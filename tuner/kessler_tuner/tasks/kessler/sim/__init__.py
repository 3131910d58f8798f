"""The rules of kesslergame 2.4.0, compiled with Numba."""
