"""Loops compiled by numba, each named for its family. They are used in fitting alone.

They do not check their indices, and read nothing from outside this folder: see `compiling`.
"""
