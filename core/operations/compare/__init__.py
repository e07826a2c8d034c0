"""Runs the arms of an experiment over seeds at equal spend, and compares their results."""
