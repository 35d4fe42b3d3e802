"""Importing files, folders and ZIPs into a pool."""
