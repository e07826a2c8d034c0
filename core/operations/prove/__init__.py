"""Fills the `sorry`s of a user's file."""
