"""Studies, and the rating of their images."""
