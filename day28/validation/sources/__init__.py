"""Reads the rows of a LIMS: a database that day28 may query, and never changes."""
