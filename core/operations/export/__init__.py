"""Exports an agent with its certificates, the session's records and an HTML report."""
