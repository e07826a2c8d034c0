"""A model as the settings name it: its limits, its route and what its calls cost."""

from dataclasses import dataclass, replace

from ..budget import Caps, Spend
from ..config.settings import Settings
from ..config.validators import is_loopback
from ..errors import InputError
from . import credentials, pricing
from .pricing import Usage

_DEFAULT_REPLY_TOKENS, _REASONING_REPLY_TOKENS = 4096, 32_768
_UNLISTED_MAX_OUTPUT_TOKENS = 128_000
_PROBE_REPLY_TOKENS = 16


@dataclass(frozen=True)
class Model:
    name: str
    api_base: str | None
    price: tuple[float, float] | None
    """Dollars per million input and output tokens. None selects litellm's price list."""
    temperature: float
    reply_tokens: int | None
    """None selects the model's default; see `reply_limit`."""
    timeout_seconds: float
    """The timeout of one request."""
    api_key_env: str | None = None
    reply_tokens_key: int = 0
    """Stands for `reply_tokens` in the keys of stored replies."""
    truncation_limit: int = 8

    @classmethod
    def _from_settings(cls, name: str, settings: Settings) -> Model:
        return cls(
            name=name,
            api_base=settings.api_base,
            price=settings.price,
            temperature=settings.temperature,
            reply_tokens=settings.reply_tokens,
            timeout_seconds=settings.call_seconds,
            api_key_env=settings.api_key_env,
            reply_tokens_key=settings.reply_tokens_key,
            truncation_limit=settings.truncation_limit,
        )

    @classmethod
    def for_solving(cls, settings: Settings) -> Model | None:
        return cls._from_settings(settings.model, settings) if settings.model else None

    @classmethod
    def for_drafting(cls, settings: Settings) -> Model | None:
        if "model" not in settings.drafter_names:
            return None
        if not settings.drafter_model:
            return cls.for_solving(settings)
        return replace(
            cls._from_settings(settings.drafter_model, settings),
            api_base=settings.drafter_api_base,
            price=settings.drafter_price,
            api_key_env=settings.drafter_api_key_env,
        )

    @classmethod
    def list_configured(cls, settings: Settings) -> list[Model]:
        """Return the solver's and the drafter's models, without duplicates."""
        models = (cls.for_solving(settings), cls.for_drafting(settings))
        return list(dict.fromkeys(model for model in models if model))

    def for_probing(self) -> Model:
        return replace(self, reply_tokens=min(_PROBE_REPLY_TOKENS, self.reply_limit))

    @property
    def max_output_tokens(self) -> int:
        listing = pricing.find_listing(self.name)[1]
        return int(listing.get("max_output_tokens") or _UNLISTED_MAX_OUTPUT_TOKENS)

    @property
    def is_reasoning(self) -> bool:
        return bool(pricing.find_listing(self.name)[1].get("supports_reasoning"))

    @property
    def reply_limit(self) -> int:
        """The `max_tokens` of a request. A reasoning model's default also covers its reasoning."""
        if self.reply_tokens:
            return self.reply_tokens
        listing = pricing.find_listing(self.name)[1]
        default = _REASONING_REPLY_TOKENS if self.is_reasoning else _DEFAULT_REPLY_TOKENS
        context_tokens = int(listing.get("max_input_tokens") or 2 * default)
        return min(default, self.max_output_tokens, context_tokens // 2)

    @property
    def is_local(self) -> bool:
        return is_loopback(credentials.resolve_address(self.name, self.api_base) or "")

    def resolve_route(self) -> credentials.Route:
        return credentials.resolve_route(self.name, self.api_base, self.api_key_env)

    def compute_usd(self, input_tokens: int, output_tokens: int) -> float | None:
        """None if the price is not known. A listed price of 0 is trusted only on loopback."""
        needs_listing = self.price is None and not self.is_local
        if needs_listing and not pricing.compute_usd(self.name, None, Usage(1000, 1000)):
            return None
        return pricing.compute_usd(self.name, self.price, Usage(input_tokens, output_tokens))

    def compute_cost(self, usage: Usage) -> Spend:
        usd = max(pricing.compute_usd(self.name, self.price, usage) or 0.0, usage.reported_usd)
        return Spend(0, usage.input_tokens + usage.output_tokens, usd)

    def compute_max_cost(self, input_tokens: int, output_tokens: int) -> Spend:
        """The input may all be written to the provider's cache, and the output all be reasoning."""
        plain = Usage(input_tokens, output_tokens)
        premium = replace(plain, cache_write_tokens=input_tokens, reasoning_tokens=output_tokens)
        return max(self.compute_cost(plain), self.compute_cost(premium), key=lambda cost: cost.usd)

    def require_cap(self, caps: Caps) -> None:
        price = self.compute_usd(1000, 1000)
        if caps.usd is not None and price is None:
            raise InputError(
                f"--max-usd cannot hold, because {self.name} has no known price. Give "
                "--price IN OUT in dollars a million tokens (--drafter-price for the drafter's "
                "model), or use --max-tokens."
            )
        is_free = price == 0 or (price is None and self.is_local)
        if not is_free and caps.usd is None and caps.tokens is None:
            raise InputError(
                f"{self.name} may cost money, so it needs a cap. Pass --max-usd or --max-tokens."
            )
