"""Delimited text files, read as people save them and written safely for spreadsheets."""
