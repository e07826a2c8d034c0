"""The archive, and the formulas of coevolution as pure functions."""
