"""Runs and records a branch's attempts."""
