"""The host's side of an agent: its workspace, its sandboxed process, and its calls."""
