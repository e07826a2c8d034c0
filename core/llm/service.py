"""One request through litellm, which ends in a `Completion` or a `FaultError`."""

import asyncio
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any

from .credentials import PLACEHOLDER_KEY, redact_secrets
from .faults import FaultError, classify_fault, is_reply_limit_fault
from .library import load_litellm
from .model import Model
from .pricing import Usage, estimate_input_tokens
from .transport import Exchange, intercept_requests

PROBE_PROMPT = "Say OK."
_PROBLEMS = {"length": "truncated", "content_filter": "refused"}
_FAILED_FINISH_REASON = re.compile(r"(network_|server_)?error|abort(ed)?|insufficient_.*", re.I)
_PARAMETER_GROUPS = ("generationConfig", "inferenceConfig", "options", "parameters")
_CONTENT_FIELDS = frozenset(
    {"messages", "contents", "input", "inputs", "prompt", "message", "chat_history"}
    | {"system", "system_instruction", "systemInstruction", "instructions", "preamble"}
)


@dataclass(frozen=True)
class Completion:
    text: str
    problem: str
    usage: Usage | None
    parameters: dict[str, Any] | None
    """The request's body as it was sent, without the prompt. None if it was not observed."""
    fault: FaultError | None = None
    """The service failed during generation. `usage` was billed, and `text` is no reply."""


def _parse_retry_after(value: str) -> float | None:
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _parse_object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(parsed := json.loads(data), dict):
            return parsed
    return {}


def _parse_parameters(exchange: Exchange) -> dict[str, Any] | None:
    if exchange.request is None or not (body := _parse_object(exchange.request.content)):
        return None
    for group in _PARAMETER_GROUPS:
        body |= body.pop(group, None) or {}
    return {name: value for name, value in body.items() if name not in _CONTENT_FIELDS}


def _parse_error_response(exchange: Exchange) -> FaultError | None:
    """Classifies the response itself, since litellm changes status codes and messages."""
    response = exchange.response
    status, body = response.status_code, _parse_object(response.content)
    if status < 300 and not body.get("error"):
        return None
    if 300 <= status < 400:
        location = response.headers.get("location", "").partition("?")[0]
        text = f"it redirects to {location}, and redirects are not followed"
        return FaultError("setup", redact_secrets(text, exchange.route.key))
    error = body.get("error") or body
    details = error if isinstance(error, dict) else {"message": error}
    text = str(details.get("message") or response.text.strip() or f"HTTP {status}")
    if status < 300:  # Some gateways report an upstream error inside a 200 response.
        status = code if isinstance(code := details.get("code"), int) and code >= 400 else 500
    evidence = response.text if status == 429 else f"{text} {details.get('code')}"
    retry_after = _parse_retry_after(response.headers.get("retry-after", ""))
    kind = classify_fault(status, evidence, retry_after is not None)
    if status in (401, 403) and exchange.route.key == PLACEHOLDER_KEY:
        text = f"no key was sent, since api_key_env names none: {text}"
    return FaultError(kind, redact_secrets(text, exchange.route.key), retry_after)


def _build_fault(exchange: Exchange, error: Exception) -> FaultError:
    if exchange.violation:
        return FaultError("setup", exchange.violation)
    if exchange.response is not None and (fault := _parse_error_response(exchange)):
        return fault
    text = re.sub(r"^(?:(?:litellm\.)?\w+(?:Error|Exception):? (?:- )?)+", "", str(error))
    text = redact_secrets(text.partition("\n")[0], exchange.route.key)
    if exchange.is_unanswered or exchange.response is not None:
        return FaultError("unanswered", text)
    return FaultError("setup" if exchange.request is None else "unreachable", text)


def _parse_completion(exchange: Exchange, response: Any) -> Completion:
    if not response.choices:
        raise FaultError("unanswered", "the reply holds no choices")
    choice, route = response.choices[0], exchange.route
    text = redact_secrets(choice.message.content or "", route.key).encode(errors="replace").decode()
    problem = _PROBLEMS.get(choice.finish_reason, "" if text.strip() else "empty")
    reported = response.usage.model_dump() if getattr(response, "usage", None) else {}
    usage = Usage.from_report(reported)
    is_openrouter = "openrouter" in f"{route.model_name} {route.address}"
    if usage and is_openrouter and isinstance(reported.get("cost"), int | float):
        usage = replace(usage, reported_usd=reported["cost"])
    # litellm maps an unknown or failed finish reason to `stop`.
    extra_fields = getattr(choice, "provider_specific_fields", None) or {}
    reason, fault = str(extra_fields.get("native_finish_reason")), None
    if _FAILED_FINISH_REASON.fullmatch(reason):
        fault = FaultError("service", f"generation ended with finish_reason {reason}")
    return Completion(text, problem, usage, _parse_parameters(exchange), fault)


async def request_completion(
    model: Model, messages: list[dict[str, str]], send_temperature: bool
) -> Completion:
    """One request, which ends within `model.seconds` even if the reply arrives byte by byte."""
    route = model.resolve_route()
    exchange = Exchange(route)
    options = {
        "api_base": route.address,
        "api_key": route.key,
        "temperature": model.temperature if send_temperature else None,
    }
    try:
        with intercept_requests(exchange):
            async with asyncio.timeout(model.timeout_seconds):
                response = await load_litellm().acompletion(
                    model=route.model_name,
                    messages=messages,
                    max_tokens=model.reply_limit,
                    timeout=model.timeout_seconds + 1,
                    max_retries=0,
                    drop_params=True,
                    **{name: value for name, value in options.items() if value is not None},
                )
    except TimeoutError:
        raise FaultError(
            "unanswered", f"no whole reply within {model.timeout_seconds:g} s"
        ) from None
    except Exception as error:  # litellm's errors share no other base.
        fault = _build_fault(exchange, error)
        if fault.kind == "setup" and "output limit was reached" in str(fault):
            # OpenAI reports reasoning that uses up the whole limit as HTTP 400.
            return Completion("", "truncated", None, _parse_parameters(exchange))
        input_tokens = estimate_input_tokens(message["content"] for message in messages)
        if fault.kind == "prompt" and is_reply_limit_fault(
            str(fault), input_tokens, model.reply_limit
        ):
            fault = FaultError("setup", f"reply_tokens = {model.reply_limit} is too high: {fault}")
        raise fault from None
    return _parse_completion(exchange, response)
