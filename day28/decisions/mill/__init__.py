"""What to change at a cement mill, and what its surplus strength is worth."""
