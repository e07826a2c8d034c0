"""Workspaces that evolution starts from. The host copies them and never imports them."""
