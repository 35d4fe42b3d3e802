"""Balancing a pool from a pilot."""
