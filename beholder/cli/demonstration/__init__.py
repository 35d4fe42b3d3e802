"""What `beholder demo` builds. Each step is skipped once it is done, so a second run starts at once."""
