"""Decides which server a request goes to, and which credential it may carry.

A provider's key goes to that provider's default server. Any other server, whether `api_base` or an
environment variable names it, gets only the key in the variable that `api_key_env` names.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from ..errors import InputError
from .library import load_litellm

PLACEHOLDER_KEY = "none"
"""Sent when there is no key, because litellm replaces an empty key from the environment."""
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_ADDRESS_VARIABLE = re.compile(r"(API_BASE|BASE_URL)$")
_CREDENTIAL_FIELD = re.compile(r"authorization|(?<!idempotency-)key$|token$|secret", re.IGNORECASE)
_DEFAULT_HOST_KEYS = {"api.openai.com": "OPENAI_API_KEY", "api.anthropic.com": "ANTHROPIC_API_KEY"}
_SELF_HOSTED_PROVIDERS = frozenset(
    {"azure", "azure_ai", "databricks", "heroku", "hosted_vllm", "litellm_proxy", "llamafile"}
    | {"lm_studio", "ollama", "openai_like", "watsonx", "xinference"}
)
"""These have no public server, so PROVIDER_API_BASE is the server that their key belongs to."""
_OLLAMA_ADDRESS = "http://localhost:11434"


def redact_secrets(text: str, key: str | None = None) -> str:
    secrets = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    for secret in [*secrets, key or ""]:
        if len(secret.strip()) >= 8:
            text = text.replace(secret.strip(), "[hidden]")
    return re.sub(r"\bsk-[\w*.-]{8,}", "[hidden]", text)


def _get_origin(address: str) -> tuple[str, str | None, int | None] | None:
    with suppress(ValueError):
        parts = urlsplit(address.strip())
        return parts.scheme, parts.hostname, parts.port or {"https": 443}.get(parts.scheme, 80)
    return None


def get_provider(model_name: str) -> str:
    """From the name's prefix, or else from litellm's list. Empty if neither gives one."""
    litellm = load_litellm()
    prefix, slash, _ = model_name.partition("/")
    if slash and prefix in litellm.provider_list:
        return prefix.removesuffix("_chat")
    provider = litellm.model_cost.get(model_name, {}).get("litellm_provider", "")
    return str(provider).removeprefix("text-completion-")


def resolve_address(model_name: str, api_base: str | None) -> str | None:
    """The server's address, or None for the provider's public server."""
    if api_base:
        return api_base
    provider = get_provider(model_name)
    for suffix in ("BASE_URL", "API_BASE"):
        if address := os.environ.get(f"{provider.upper()}_{suffix}", "").strip():
            return address
    return _OLLAMA_ADDRESS if provider == "ollama" else None


@dataclass(frozen=True)
class Route:
    model_name: str
    """As litellm takes it."""
    address: str | None
    key: str | None
    """None lets litellm read the provider's own credentials."""

    def find_violation(self, url: str, headers: Mapping[str, str]) -> str:
        """Why an outgoing request must not be sent, or an empty string."""
        origin, parts = _get_origin(url), urlsplit(url)
        fields = [*headers.items(), *parse_qsl(parts.query)]
        credentials = {
            value.removeprefix("Bearer").strip()
            for name, value in fields
            if _CREDENTIAL_FIELD.search(name)
        } - {"", PLACEHOLDER_KEY, "fake-api-key"}
        if self.address and self.key:
            if origin != _get_origin(self.address):
                return f"litellm addressed {parts.hostname}, which is not the configured server"
            if credentials - {self.key}:
                return f"litellm added a credential for {parts.hostname} that is not api_key_env"
            return ""
        if not credentials - {self.key}:
            return ""
        openai_key = os.environ.get("OPENAI_API_KEY", "").strip()
        other_keys = {
            value.strip() for name, value in os.environ.items() if not name.startswith("OPENAI")
        }
        if openai_key in credentials - other_keys and parts.hostname != "api.openai.com":
            return f"its own key is not set, and OPENAI_API_KEY is not for {parts.hostname}"
        if not self.address and parts.hostname not in _DEFAULT_HOST_KEYS:
            for name, value in os.environ.items():
                if _ADDRESS_VARIABLE.search(name) and _get_origin(value) == origin:
                    return f"{name} sets its server, so api_key_env must name the key to send"
        return ""


def resolve_route(model_name: str, api_base: str | None, api_key_env: str | None) -> Route:
    key, address = None, resolve_address(model_name, api_base)
    if api_key_env and not (key := os.environ.get(api_key_env, "").strip()):
        raise InputError(
            f"The key variable {api_key_env} for {model_name} is not set. Export it, or correct "
            "--api-key-env."
        )
    if address is None or (not api_base and get_provider(model_name) in _SELF_HOSTED_PROVIDERS):
        return Route(model_name, address, key)
    parts = urlsplit(address)
    if not key and parts.scheme == "https" and parts.hostname in _DEFAULT_HOST_KEYS:
        key = os.environ.get(_DEFAULT_HOST_KEYS[parts.hostname], "").strip()
    prefix, slash, _ = model_name.partition("/")
    if api_base and not (slash and prefix in load_litellm().provider_list):
        model_name = f"openai/{model_name}"
    return Route(model_name, address, key or PLACEHOLDER_KEY)
