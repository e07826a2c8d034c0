"""Typed, read-only summaries of a session, for the commands, the workbench and the API."""
