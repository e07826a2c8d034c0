"""Confines agents and Lean. All that is particular to Linux is in `linux.py`."""
