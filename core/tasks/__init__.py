"""Tasks, their identities and their splits. `splits.assign_splits` is the split assignment."""
