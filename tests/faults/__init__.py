"""Faults on real processes, with raters voting throughout. docs/faults.md describes `python -m tests.faults`."""
