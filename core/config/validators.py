"""The constrained types of settings, and the functions that validate them."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field


def is_loopback(address: str) -> bool:
    """Whether the host of the URL `address` is this machine's loopback interface."""
    host = urlsplit(address).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _validate_api_address(address: str) -> str:
    url = urlsplit(address)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("must be an address such as http://127.0.0.1:8000/v1")
    if "@" in url.netloc or url.query:
        raise ValueError("is stored, so it cannot hold a key; put that in the environment")
    return address


def _validate_variable_name(name: str) -> str:
    is_identifier = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)
    resembles_api_key = re.search(r"[A-Za-z0-9]{24}", name)
    if not is_identifier or resembles_api_key:
        raise ValueError("must be the name of an environment variable, and not the key itself")
    return name


def _validate_scheduler_address(address: str | None) -> str | None:
    """Dask executes any code that it receives, so a remote scheduler requires TLS."""
    if not address:
        return None
    url = urlsplit(address if "://" in address else f"tcp://{address}")
    if url.scheme not in ("tcp", "tls") or not url.hostname or not url.port:
        raise ValueError("must be a scheduler's address, such as tls://head:8786")
    if url.scheme == "tcp" and not is_loopback(url.geturl()):
        raise ValueError("must begin with tls:// beyond this machine's loopback")
    return url.geturl()


def _wrap_string_in_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Count = Annotated[int, Field(ge=0, le=10**15, strict=True)]
PositiveCount = Annotated[int, Field(ge=1, le=10**15, strict=True)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(ge=0, le=1)]
ApiAddress = Annotated[str, AfterValidator(_validate_api_address)]
SchedulerAddress = Annotated[str | None, AfterValidator(_validate_scheduler_address)]
VariableName = Annotated[str, AfterValidator(_validate_variable_name)]
OneOrMore = BeforeValidator(_wrap_string_in_list)
