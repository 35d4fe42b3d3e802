"""Backing up and restoring. docs/backups.md describes the format."""
