"""A ready-mix lab's day: the sets to break and to enter, a pour's test report, and a mix's record."""
