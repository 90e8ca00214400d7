"""Loops compiled by numba, and cached on disk after their first use."""
