"""The functions that Python programs call. Their results hold sentences, not messages."""
