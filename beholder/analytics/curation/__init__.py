"""Curating pools."""
