"""A cement plant's spots by shift, and its silos."""
