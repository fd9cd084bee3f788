"""What the use cases do differently for cement and for concrete: one object a kind, for each subject."""
