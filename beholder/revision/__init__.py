"""Neural revisions as jobs."""
