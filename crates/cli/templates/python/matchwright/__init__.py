"""Matchwright's contract for Python. Only `guest` and `sandbox` need the generated bindings."""
