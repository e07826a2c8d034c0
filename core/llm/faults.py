"""Classifies a failed request. Only an allow-listed fault of one prompt is the agent's."""

import re
from typing import Literal

from ...sessions.records import Reply

type FaultKind = Literal[
    "prompt", "temperature", "rate", "billing", "setup", "unanswered", "unreachable", "service"
]

REFUSAL_PREFIX = "The service refused this prompt: "
"""Starts the text of a stored reply whose fault was classified as `prompt`."""
_MAX_TEXT_LENGTH = 240


def _compile_any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_PROMPT_LENGTH = _compile_any(
    r"context[ _](length|window|size|limit)",
    r"(prompt|input|message|conversation|string)s?.{0,30}too (long|large)",
    r"(prompt|input)[ _](token count|tokens?|length).{0,60}(exceed|must be|longer than)",
    r"maximum (prompt|input|model|sequence) length",
    r"too many (input |prompt )?tokens|exceeded model token limit|range of input length",
    r"reduce the length of the (messages|prompt)",
)
_PROMPT_CONTENT = _compile_any(
    r"content[ _](management[ _])?(policy|filter|moderation|exists risk)",
    r"(prompt|input|request|content|message) (was|is|has been) (flagged|filtered)",
    r"invalid[ _]prompt|prohibited[ _]content|inappropriate content|data_inspection_failed",
    r"(prompt|content|response).{0,30}blocked.{0,30}safety",
    r"roles must alternate|at least one (user )?message|(first|last) message must",
    r"(content|text|message)s?.{0,40}(non-empty|non-whitespace|(not|cannot) be empty)",
    r"final assistant content|assistant message prefill|must (start|end) with a user message",
)
_PER_MINUTE = _compile_any(r"per[ _-]?(sec|min)", r"\b[RT]PM\b")
_PER_DAY = _compile_any(r"per[ _-]?(day|month)", r"(daily|monthly) (limit|quota)")
_RATE = _compile_any(
    _PER_MINUTE.pattern,
    r"rate[ _-]?limit(?!_?error)|retry ?(in|after|delay)|try again in",
)
_BILLING = _compile_any(
    r"balance|\bcredits?\b|billing|payment|\bfunds\b|\bspend|budget\b|arrear|recharge|top[ -]up",
    r"insufficient[ _]quota|current quota|usage limits?|suspended|deactivated",
    _PER_DAY.pattern,
)


class FaultError(Exception):
    """`setup` is a wrong key, name or parameter. An `unanswered` call may have been billed."""

    def __init__(self, kind: FaultKind, text: str, retry_after: float | None = None) -> None:
        super().__init__(" ".join(text.split())[:_MAX_TEXT_LENGTH].rstrip("."))
        self.kind = kind
        self.retry_after = retry_after

    @property
    def suggested_fix(self) -> str:
        if self.kind == "billing":
            return "Check the account's balance and spend limit."
        if self.kind in ("rate", "service"):
            return "Check the service's status and rate limits."
        if self.kind == "unanswered":
            return "Check the service's status, and the setting call_seconds."
        return "Check --model, --api-base, --api-key-env, --reply-tokens and the key."

    def format_advice(self, model_name: str) -> str:
        return f"{model_name} does not answer: {self}. {self.suggested_fix}"


def classify_fault(status: int, text: str, has_retry_after: bool = False) -> FaultKind:
    """The kind of an HTTP error response. An unknown client error is `setup`, never `prompt`."""
    is_rate_limit = bool(_RATE.search(text))
    is_billing = bool(_BILLING.search(text))
    if _PER_DAY.search(text) and not _PER_MINUTE.search(text):
        is_rate_limit = False
    if status == 429:
        return "billing" if is_billing and not (is_rate_limit or has_retry_after) else "rate"
    if status == 408:
        return "unanswered"
    if status >= 500 or status in (409, 425):
        return "service"
    if status == 402:
        return "billing"
    if is_rate_limit:
        return "rate"
    if is_billing:
        return "billing"
    if status in (400, 403, 413, 422) and _PROMPT_CONTENT.search(text):
        return "prompt"
    if status == 413 or (status in (400, 422) and _PROMPT_LENGTH.search(text)):
        return "prompt"
    return "temperature" if status in (400, 422) and "temperature" in text.lower() else "setup"


def is_reply_limit_fault(text: str, prompt_tokens: int, reply_limit: int) -> bool:
    """Whether a length error quotes `reply_limit`, and that is the larger part of the request."""
    quotes_limit = re.search(rf"\b{reply_limit}\b", text.replace(",", ""))
    return bool(quotes_limit and _PROMPT_LENGTH.search(text)) and prompt_tokens < reply_limit


def is_service_fault(reply: Reply) -> bool:
    """Whether a stored reply is a service's error. Version 0.4.0 stored every HTTP 400 as one."""
    if reply.problem != "refused" or reply.tokens or reply.text.startswith(REFUSAL_PREFIX):
        return False
    return classify_fault(400, reply.text) != "prompt"
