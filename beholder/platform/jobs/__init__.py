"""Background work that survives a lost worker or broker. docs/architecture.md describes the mechanism."""
