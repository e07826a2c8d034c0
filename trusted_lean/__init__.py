"""Everything that decides whether a task is solved."""
