"""Scores, exports, and the pages that combine the other apps."""
