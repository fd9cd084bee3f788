"""Words, units, figures, templates and report files: all that is made for people to read."""
