"""Beholder: photos in, a rated and documented image database out."""
