"""One search from a root: what it may do, what that costs, and the strategies that run it."""
