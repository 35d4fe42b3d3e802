"""The report that relates image metrics to beauty.

`assembly` makes a `Database` from tables, `analysis` computes its tables, and `bundle` turns them into files.
"""
