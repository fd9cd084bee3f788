"""What follows a change: the quick steps, the work that is owed, the loop, its schedules and its replay."""
