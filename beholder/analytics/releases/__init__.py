"""Frozen, checksummed releases."""
