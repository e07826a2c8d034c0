"""The SQLite store of a session."""
