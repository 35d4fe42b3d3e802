"""Pixels: decoding, encoding and editing. Needs no Django."""
