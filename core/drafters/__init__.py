"""The drafters, which propose a child agent from a parent."""
