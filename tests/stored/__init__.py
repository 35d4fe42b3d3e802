"""Small installations made by earlier versions, which every later one must open. See docs/backups.md."""
