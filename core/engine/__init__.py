"""The process that evolves a session: its services, command loop and generation loop."""
