"""What a user does, shared by the commands, the workbench and the Python API."""
