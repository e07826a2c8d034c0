"""Reads the latest settings of a branch without decoding the whole record."""

from ..session import Session


def get_settings_json(session: Session, branch: str) -> str:
    query = "SELECT settings FROM settings WHERE branch = ? ORDER BY rowid DESC LIMIT 1"
    settings_json: str = session.fetch_value(query, branch)
    return settings_json


def get_setting_value(session: Session, branch: str, name: str) -> str | int | float | None:
    query = """SELECT json_extract(settings, ?) FROM settings
        WHERE branch = ? ORDER BY rowid DESC LIMIT 1"""
    value: str | int | float | None = session.fetch_value(query, f"$.{name}", branch)
    return value
