"""Typed queries on a session, by topic."""
