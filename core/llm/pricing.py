"""What a call is billed for, what that costs, and what to reserve before the call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..budget import Spend
from .credentials import get_provider
from .library import load_litellm

_TEMPLATE_TOKENS = 100
"""What a server may add to a conversation, and a fifth of it to each message."""
_CACHE_WRITE_FACTOR = 1.25
"""The price of a cache write relative to input, where `price` replaces the price list."""
_EXCESS_FACTOR = 1.5
_CALLS_TO_TRUST_LIMIT = 3


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    """Including cache reads and writes."""
    output_tokens: int
    """Including reasoning."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    reported_usd: float = 0.0
    """The provider's own figure for the call, if it gives one."""
    has_separate_reasoning: bool = False
    """Output was billed outside `completion_tokens`, so the reply limit may not bound it."""

    @classmethod
    def from_report(cls, reported: Mapping[str, Any]) -> Self | None:
        """From litellm's usage object. None if the service reported no counts."""

        def get_count(*paths: str) -> int:
            counts = [0]
            for path in paths:
                group, _, name = path.rpartition(".")
                fields = (reported.get(group) or {}) if group else reported
                count = fields.get(name)
                counts.append(int(count) if isinstance(count, int | float) else 0)
            return max(counts)

        prompt, completion = get_count("prompt_tokens"), get_count("completion_tokens")
        total = get_count("total_tokens")
        reads = get_count("prompt_tokens_details.cached_tokens", "cache_read_input_tokens")
        writes = get_count(
            "prompt_tokens_details.cache_creation_tokens",
            "prompt_tokens_details.cache_write_tokens",
            "cache_creation_input_tokens",
        )
        reasoning = get_count("completion_tokens_details.reasoning_tokens", "reasoning_tokens")
        cached, unlisted = reads + writes, total - prompt - completion
        if cached > prompt or (cached == unlisted != reasoning):
            prompt += cached
        output = max(completion + (reasoning if reasoning > completion else 0), total - prompt)
        if not prompt + output:
            return None
        return cls(
            input_tokens=prompt,
            output_tokens=output,
            cache_read_tokens=reads,
            cache_write_tokens=writes,
            reasoning_tokens=reasoning,
            has_separate_reasoning=output > completion,
        )


def estimate_input_tokens(texts: Iterable[str]) -> int:
    """An upper bound for any tokeniser: none makes more than one token of a byte."""
    return _TEMPLATE_TOKENS + sum(len(text.encode()) + _TEMPLATE_TOKENS // 5 for text in texts)


def find_listing(model_name: str) -> tuple[str, Mapping[str, Any]]:
    """The name and entry in litellm's list, or empty ones. Another provider's entry for the same
    model is used only behind a proxy prefix."""
    listings, provider = load_litellm().model_cost, get_provider(model_name)
    if model_name in listings:
        return model_name, listings[model_name]
    name = model_name.partition("/")[2]
    owner = listings.get(name, {}).get("litellm_provider")
    is_proxy = provider in ("openai", "litellm_proxy")
    if owner and provider and (is_proxy or owner.startswith(provider)):
        return name, listings[name]
    return "", {}


def compute_usd(model_name: str, price: tuple[float, float] | None, usage: Usage) -> float | None:
    """At `price`, or else at the listed prices with their tiers. None if neither exists."""
    if price is not None:
        input_tokens = usage.input_tokens + (_CACHE_WRITE_FACTOR - 1) * usage.cache_write_tokens
        return (input_tokens * price[0] + usage.output_tokens * price[1]) / 1e6
    name, listing = find_listing(model_name)
    if "output_cost_per_token" not in listing and "tiered_pricing" not in listing:
        return None
    litellm = load_litellm()
    # litellm prices a cache count at 0 if the entry has no price for it.
    prices = (listing.get("tiered_pricing") or [listing])[0]
    reads = usage.cache_read_tokens if prices.get("cache_read_input_token_cost") else 0
    writes = usage.cache_write_tokens if prices.get("cache_creation_input_token_cost") else 0
    counts = litellm.Usage(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        total_tokens=usage.input_tokens + usage.output_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        cache_read_input_tokens=reads,
        cache_creation_input_tokens=writes,
    )
    try:
        costs = litellm.cost_per_token(
            model=name,
            prompt_tokens=usage.input_tokens,
            completion_tokens=usage.output_tokens,
            custom_llm_provider=listing["litellm_provider"],
            usage_object=counts,
        )
    except Exception:  # litellm raises a plain `Exception` for an entry that it cannot price.
        return None
    return float(sum(costs))


@dataclass
class Overruns:
    """What one model's calls have cost above their estimates."""

    call_count: int = 0
    has_separate_reasoning: bool = False
    excess: Spend = Spend()  # noqa: RUF009 (it is frozen)

    @property
    def is_bounded(self) -> bool:
        """Whether enough calls have shown that the reply limit bounds the bill."""
        has_overrun = self.has_separate_reasoning or self.excess != Spend()
        return self.call_count >= _CALLS_TO_TRUST_LIMIT and not has_overrun

    def record_call(self, usage: Usage) -> None:
        self.call_count += 1
        self.has_separate_reasoning |= usage.has_separate_reasoning

    def add_margin(self, estimate: Spend) -> Spend:
        tokens = estimate.tokens + round(_EXCESS_FACTOR * self.excess.tokens)
        return Spend(0, tokens, estimate.usd + _EXCESS_FACTOR * self.excess.usd)

    def record_excess(self, tokens: int, usd: float) -> bool:
        """Whether it raises later reservations."""
        previous = self.excess
        self.excess = Spend(0, max(previous.tokens, tokens), max(previous.usd, round(usd, 12)))
        return self.excess != previous
