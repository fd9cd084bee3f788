"""The two papers' experiments, as plans of small fits and the conclusions drawn from their results."""
