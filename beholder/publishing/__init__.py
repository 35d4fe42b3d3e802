"""Releases as files: building one from a snapshot, and checking one. No database is involved."""
