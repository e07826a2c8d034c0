"""Calls to language models: credentials, pricing, fault classification, retry and storage."""
