"""Finds the theorems and the earlier proofs that are relevant to a goal."""
