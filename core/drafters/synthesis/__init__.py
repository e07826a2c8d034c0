"""The drafter that needs no model: small typed edits to the Python of `tactics.py`."""
