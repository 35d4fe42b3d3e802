"""What a paid crowd needs: recruiting, checks, payment and privacy."""
