"""Mines tasks from a Lean library. `python -m leanevo.core.mining` writes the embedded pool."""
