"""A session's settings: their meaning, their defaults, and which may change later."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...sessions.journal import choose_journal_mode
from ...trusted_lean.cache_directory import get_cache_directory
from ...trusted_lean.options import VerifierOptions, choose_worker_count
from ..budget import CAP_SETTINGS
from ..errors import InputError
from .columns import Columns
from .validators import (
    Amount,
    ApiAddress,
    Count,
    Fraction,
    OneOrMore,
    PositiveCount,
    SchedulerAddress,
    Seconds,
    VariableName,
)

_CHOICE_SETTINGS = ("preset", "search", "parents", "swaps", "drafters")
"""The settings whose values are names, which are accepted in any letter case."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    preset: Literal["default", "paper"] = "default"
    seed: Count = 0
    """The seed from which every random stream is derived."""
    tasks: Annotated[list[str], OneOrMore, Field(min_length=1)] = ["builtin"]
    exclude: Annotated[list[str], OneOrMore] = []
    """The names or ids of tasks to exclude, such as misstated ones."""
    columns: Columns = {}
    """A dataset's column for each field of a task. An empty name leaves the field unset."""
    project: str | None = None
    """A built Lake project, whose libraries the tasks may import."""
    start: str | None = None
    """The agent to start from, instead of the seed agent."""
    generations: Count = 5
    """The total number of generations, including those already finished."""
    search: Literal["speculative", "sequential", "early-stop", "thompson"] = "speculative"
    parents: Literal["weighted", "random"] = "weighted"
    """`random` is a control, which samples parents without regard to their scores."""
    lemma_reward: Fraction = 0
    """The maximum bonus of a solve for the verified lemmas that its proof depends on."""
    references: bool = True
    """The synthesis drafter may read the library's own proofs of train tasks."""
    context_proofs: bool = True
    """Agents can read the proofs of the theorems that precede a task in its context."""

    searches: PositiveCount = 2
    """The number of searches in a generation, unless `search` is `sequential`."""
    effort: Annotated[float, Field(ge=1, le=1000)] | None = None
    """A search's budget, in full evaluations. By default 2 with scouts, and otherwise 3."""
    search_drafts: Annotated[PositiveCount, Field(le=1000)] | None = None
    """The maximum number of drafts in a search. By default 200 with scouts, and otherwise 24."""
    lanes: Annotated[PositiveCount, Field(le=256)] = 4
    """The parallel checks that the planner assumes. Unlike `workers`, it changes plans."""
    cost_weight: Amount = 0.1
    """λ: the points of solve rate that one full evaluation is worth."""
    time_weight: Amount = 0.05
    """μ: the same, for the time that such an evaluation takes in one lane."""
    improver: str = "shipped"
    """`shipped`, `untrained`, or a file that `leanevo export` wrote."""
    train_every: Count = 0
    """The number of generations between training rounds. 0 disables training."""
    group: Annotated[int, Field(ge=2, le=64, strict=True)] = 3
    """G: the number of independent searches in a training round."""

    children: PositiveCount = 4
    tries: PositiveCount = 10
    """A `sequential` generation ends with `children` children, or after this many drafts."""
    width: PositiveCount = 1
    """The number of children evaluated concurrently. Unlike `workers`, it changes the parents."""
    drafters: Annotated[list[Literal["model", "synthesis"]], OneOrMore] = []
    """Used round-robin. By default `model` if there is a model, and otherwise `synthesis`."""
    note: str = ""
    """Shown to the model drafter."""

    level_mix: tuple[Count, Count, Count] = (38, 30, 8)
    """The number of tasks at each level in the initial benchmark."""
    pool_size: PositiveCount | None = None
    gamma: Fraction = 0.30
    tau: Fraction = 0.70
    kappa: Count = 6
    """0 is the fixed-benchmark baseline."""
    swaps: Literal["mastery", "random"] = "mastery"
    """`random` is a control, which swaps any κ tasks for any unused ones."""
    sigma: PositiveCount = 1
    epsilon: Annotated[float, Field(gt=0, le=1)] = 0.1
    rerun_champion: bool = False
    """Recalibrate by a fresh run on the whole new benchmark, and not only on its new tasks."""

    task_heartbeats: Annotated[PositiveCount, Field(le=10**8)] = 20_000
    task_tokens: PositiveCount = 64_000
    draft_tokens: PositiveCount = 200_000
    attempt_seconds: Seconds = 1200
    max_heartbeats: Count | None = None
    max_tokens: Count | None = None
    max_usd: Amount | None = None

    model: str | None = None
    api_base: ApiAddress | None = None
    api_key_env: VariableName | None = None
    """The environment variable that holds the key. Without it, `api_base` gets no key."""
    price: tuple[Amount, Amount] | None = None
    """Dollars per million input tokens, and per million output tokens."""
    drafter_model: str | None = None
    drafter_api_base: ApiAddress | None = None
    drafter_api_key_env: VariableName | None = None
    drafter_price: tuple[Amount, Amount] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] = 0
    reply_tokens: PositiveCount | None = None
    """By default 32,768 for a reasoning model, and otherwise 4,096."""
    initial_reply_tokens: Count | None = None
    """Set when `reply_tokens` changes on a branch, to its first value (0 for the default)."""
    truncation_limit: Count = 8
    """The branch pauses after this many consecutive truncated or empty replies. 0 disables it."""
    call_seconds: Seconds = 600
    concurrency: Annotated[PositiveCount, Field(le=256)] = 8
    """The maximum number of concurrent attempts, and so of concurrent model calls."""

    workers: Annotated[PositiveCount, Field(le=256)] | None = None
    """The number of Lean workers. By default one per core, as far as memory allows."""
    cluster: SchedulerAddress = None
    """A Dask scheduler, whose workers replace the local Lean workers."""
    lean_memory_gb: Annotated[float, Field(ge=2, le=10**4)] | None = None
    """The memory limit of one Lean process. By default 4, or 12 with a project."""
    check_seconds: Seconds = 60
    sandbox: bool = True
    """Never inherited from stored settings: each unconfined run must disable it again."""

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`, over the defaults of their preset. Raises `InputError`."""
        values = _normalize_choices(values)
        try:
            settings = cls.model_validate({**_get_preset_values(values), **values})
        except ValidationError as error:
            raise InputError(_format_validation_error(error)) from None
        settings._require_consistent_values()
        return settings

    def _require_consistent_values(self) -> None:
        if not sum(self.level_mix):
            raise InputError("Setting level_mix asks for no tasks. Give some level a count.")
        if "model" in self.drafters and not (self.model or self.drafter_model):
            raise InputError("The model drafter needs a model. Pass --model or --drafter-model.")
        if self.api_base and not self.model:
            raise InputError("--api-base needs the name of the model to ask for. Pass --model.")
        if self.drafter_api_key_env and not self.drafter_model:
            raise InputError("--drafter-api-key-env needs a model. Pass --drafter-model.")

    def with_values(self, values: Mapping[str, Any]) -> Settings:
        """A validated copy with `values` applied. `sandbox` is true unless `values` disable it."""
        values = _normalize_choices(values)
        merged_values = self.model_dump() | {"sandbox": True}
        if values.get("preset") != self.preset:
            merged_values |= _get_preset_values(values)
        if values.get("reply_tokens", self.reply_tokens) != self.reply_tokens:
            merged_values["initial_reply_tokens"] = None
        return self.from_values(merged_values | values)

    def list_differences(self, other: Settings) -> list[str]:
        """The names of the settings whose values differ in `other`."""
        return [name for name, value in self if value != getattr(other, name)]

    @property
    def reply_tokens_key(self) -> int:
        """Represents `reply_tokens` in the keys of attempts and replies. It does not change when
        the limit is raised, so no stored reply is requested again."""
        if self.initial_reply_tokens is not None:
            return self.initial_reply_tokens
        return self.reply_tokens or 0

    @property
    def has_caps(self) -> bool:
        return any(getattr(self, name) is not None for name in CAP_SETTINGS)

    @property
    def drafter_names(self) -> list[Literal["model", "synthesis"]]:
        """`drafters`, with its default."""
        return self.drafters or ["model" if self.model or self.drafter_model else "synthesis"]

    @property
    def uses_scouts(self) -> bool:
        """Only synthesis drafts scouts, and they save nothing if an agent calls a model."""
        return "model" not in self.drafter_names and not self.model

    @property
    def search_limits(self) -> tuple[float, int]:
        """`effort` and `search_drafts`, with their defaults."""
        default_effort, default_drafts = (2, 200) if self.uses_scouts else (3, 24)
        return self.effort or default_effort, self.search_drafts or default_drafts

    @property
    def verifier_options(self) -> VerifierOptions:
        return VerifierOptions(
            workers=self.workers or choose_worker_count(has_project=bool(self.project)),
            cache_journal_mode=choose_journal_mode(get_cache_directory()),
            sandbox=self.sandbox,
            memory_gb=self.lean_memory_gb or (12 if self.project else 4),
            seconds=self.check_seconds,
            project=self.project,
        )


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "generations": 15,
        "search": "sequential",
        "improver": "untrained",
        "children": 3,
        "tries": 6,
        "level_mix": (27, 46, 3),
        "pool_size": 365,
        "rerun_champion": True,
    }
}
ADJUSTABLE_SETTINGS = frozenset(
    {
        *CAP_SETTINGS,
        "api_base",
        "api_key_env",
        "call_seconds",
        "check_seconds",
        "cluster",
        "concurrency",
        "drafter_api_base",
        "drafter_api_key_env",
        "drafter_price",
        "generations",
        "lean_memory_gb",
        "note",
        "price",
        "project",
        "reply_tokens",
        "sandbox",
        "truncation_limit",
        "workers",
    }
)
"""The settings that can change on an existing branch. Any other defines a different experiment.
`project` can change because the fingerprint covers the project's contents."""
SESSION_WIDE_SETTINGS = frozenset(
    {"tasks", "exclude", "columns", "project", "start", "level_mix", "pool_size", "improver"}
)
"""The settings that a fork cannot override."""


def _get_preset_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return PRESETS.get(str(values.get("preset")), {})


def _normalize_choice(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_normalize_choice(item) for item in value]
    return value.strip().lower() if isinstance(value, str) else value


def _normalize_choices(values: Mapping[str, Any]) -> dict[str, Any]:
    normalized = dict(values)
    for name in _CHOICE_SETTINGS:
        if name in normalized:
            normalized[name] = _normalize_choice(normalized[name])
    return normalized


def _format_validation_error(error: ValidationError) -> str:
    first_error = error.errors()[0]
    name = str(first_error["loc"][0])
    if first_error["type"] == "extra_forbidden":
        if similar_names := difflib.get_close_matches(name, list(Settings.model_fields), n=1):
            return f"There is no setting {name!r}. Did you mean {similar_names[0]}?"
        return f"There is no setting {name!r}. docs/settings.md lists those that exist."
    constraint = first_error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    message = f"Setting {name} {constraint[0].lower()}{constraint[1:]}"
    may_contain_api_key = "api_" in name
    return f"{message}." if may_contain_api_key else f"{message}, not {first_error['input']!r}."


def read_config(path: Path) -> dict[str, Any]:
    """The values of a TOML file, keyed by setting name. Raises `InputError` if it is unreadable."""
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check --config.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Correct the file.") from error
    return _normalize_keys(table, source_name=str(path))


def parse_inline_settings(text: str) -> dict[str, Any]:
    """The values of `text`, which is a TOML inline table without its braces."""
    try:
        table = tomllib.loads(f"values = {{{text}}}")["values"]
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError('Write settings as TOML: kappa = 0, search = "sequential".') from error
    return _normalize_keys(table, source_name="That")


def _normalize_keys(table: Mapping[str, Any], source_name: str) -> dict[str, Any]:
    values = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(values) < len(table):
        raise InputError(f"{source_name} gives one setting twice, in two spellings. Keep one.")
    return values
