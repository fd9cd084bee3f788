"""Connecting a site to its LIMS, and pulling results from it."""
