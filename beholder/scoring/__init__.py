"""From votes to scores. Needs no Django."""
