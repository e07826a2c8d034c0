"""The rows of a session. Each `Record` subclass is a table, whose rows are never updated.

Only `retraction.py` deletes rows. `schema.sql` gives the unique keys under which a repeated insert
is ignored. Fields that hold lists or mappings are stored as JSON. Heartbeats are in the units of
Lean's `maxHeartbeats`. A field named `branch` holds a `Branch.name`.
"""

import time
from typing import Any, ClassVar

import msgspec


class Record(msgspec.Struct, frozen=True):
    TABLE: ClassVar[str]


class SourceRecord(Record, frozen=True):
    """Lean source text that one or more tasks take their context from."""

    TABLE = "sources"

    id: str
    """A digest of `text` and `proofs_checked`."""
    text: str
    """The source. A task's context is a prefix of it."""
    proofs_checked: bool
    """Whether the miner checked its theorems, so that loading it skips their proofs."""


class TaskRecord(Record, frozen=True):
    """A statement to prove, and the position in a source at which it is elaborated."""

    TABLE = "tasks"

    id: str
    """A digest of the context and the statement. It does not depend on `name`."""
    name: str
    """The name that commands show and accept."""
    source: str
    """A `SourceRecord.id`."""
    offset: int
    """The context is the first `offset` characters of the source's text."""
    statement: str
    """The theorem up to, and excluding, its `:=`."""
    split: str
    """`train`, `validation` or `held-out`; `outside` for a task that only `eval --tasks` added."""
    level: int
    """The difficulty level. 1 is the easiest."""
    domain: str
    """The topic by which the curriculum groups tasks."""
    origin: str
    """The file that the task came from, or empty."""
    reference: str
    """A known proof, or empty. It is stored only for train tasks."""
    problem: str = ""
    """Lean's error if the task does not elaborate, which excludes it from use. Otherwise empty."""


class Branch(Record, frozen=True):
    """An independent evolution within a session, with its own archive and benchmark."""

    TABLE = "branches"

    name: str
    """`main` for the session's first branch."""
    root: str
    """The `Agent.id` of the agent that it starts from."""
    source: str = ""
    """The name of the branch that it was forked from. Empty for `main`."""


class SettingsRecord(Record, frozen=True):
    """A branch's settings. The newest row for a branch applies."""

    TABLE = "settings"

    branch: str
    settings: dict[str, Any]
    """The value of every setting, by name."""
    digest: str
    """A digest of `settings`, which detects a change made outside leanevo."""


class Agent(Record, frozen=True):
    """An agent's files. All branches share this table."""

    TABLE = "agents"

    id: str
    """The first 10 characters of `code_hash`."""
    code_hash: str
    """The hexadecimal SHA-256 of `files`, encoded as JSON."""
    files: dict[str, str]
    """Each file's text, by its path relative to the workspace."""


class Draft(Record, frozen=True):
    """One proposal of a child. It was accepted if `refusal` is empty."""

    TABLE = "drafts"

    branch: str
    stream: str
    """Identifies the draft within its branch. In a sequential search it also names the draft's
    random stream."""
    generation: int
    """The number of the generation that it belongs to."""
    parent: str
    """The `Agent.id` of the agent that was edited."""
    child: str
    """The `Agent.id` of the result. Empty if the edit did not apply or changed nothing."""
    drafter: str
    """`model`, `synthesis`, or `hand` for a manual edit."""
    intent: str
    """The drafter's description of the edit."""
    refusal: str = ""
    """`did not apply`, `no change`, `duplicate` or `smoke test`. Empty if it was accepted."""
    detail: str = ""
    """The explanation of `refusal`, or a warning about an accepted draft, or empty."""
    search: str = ""
    """The `SearchRecord.name` of the search that drafted it, or empty. A version that enters the
    archive gets a second draft, with this field empty, from its nearest archived ancestor."""
    tokens: int = 0
    """The model tokens that drafting used."""


class Member(Record, frozen=True):
    """An agent's entry in a branch's archive, with its result on the benchmark at that time."""

    TABLE = "members"

    branch: str
    agent: str
    """An `Agent.id`."""
    parent: str | None
    """The `Agent.id` of its nearest ancestor in the archive. None for the branch's root."""
    generation: int
    """The number of the generation in which it was archived."""
    benchmark: int
    """The `Benchmark.version` on which `solved` was measured."""
    solved: int
    """The number of that benchmark's tasks that it solved."""
    total: int
    """The number of tasks in that benchmark."""
    drafter: str = ""
    """As `Draft.drafter`. Empty for the branch's root."""
    bonus: float = 0.0
    """The credit that the setting `lemma_reward` adds to `solved`."""

    @property
    def rate(self) -> float:
        """The solve rate, from 0 to 1."""
        return self.solved / self.total

    @property
    def score(self) -> float:
        """The value that selection uses. It equals `rate` if `bonus` is 0."""
        return (self.solved + self.bonus) / self.total


class Swap(msgspec.Struct, frozen=True):
    """The replacement of one benchmark task."""

    retired: str
    """The `TaskRecord.id` of the task that was removed."""
    added: str
    """The `TaskRecord.id` of its replacement."""
    reason: str
    """Why that replacement was chosen, as text for the user."""


class Benchmark(Record, frozen=True):
    """One version of the set of train tasks on which a branch scores its agents."""

    TABLE = "benchmarks"

    branch: str
    version: int
    """Counts from 0 in each branch."""
    generation: int
    """The number of the generation at whose end it was created. 0 for version 0."""
    coefficient: float
    """The difficulty coefficient c. A score on this version, times c, is a normalised score."""
    tasks: list[str]
    """The `TaskRecord.id` of each task."""
    swaps: list[Swap] = []
    """The changes from the previous version."""


class Generation(Record, frozen=True):
    """Written when a generation is complete."""

    TABLE = "generations"

    branch: str
    number: int
    """Counts from 0, which is the evaluation of the branch's root."""
    champion: str
    """The `Agent.id` of the generation's highest-scoring agent."""
    rate: float
    """The champion's solve rate on the benchmark on which it was measured."""
    normalised: float
    """The champion's score times that benchmark's coefficient: q."""
    validation: float | None
    """The champion's solve rate on the validation split. None if that split is empty."""
    benchmark: int
    """The `Benchmark.version` that the next generation uses."""
    coefficient: float
    """The coefficient of that version."""
    heartbeats: int
    """The branch's cumulative heartbeats at the end of the generation."""
    tokens: int
    """The branch's cumulative model tokens at the end of the generation."""
    usd: float
    """The branch's cumulative model cost in US dollars at the end of the generation."""
    time: float = msgspec.field(default_factory=time.time)
    """The Unix time at which the generation ended."""


class SearchRecord(Record, frozen=True):
    """Written when a search starts. A `search_ended` event holds its result and costs."""

    TABLE = "searches"

    branch: str
    name: str
    """`GENERATION.NUMBER`, where NUMBER counts from 1."""
    generation: int
    """The number of the generation that it belongs to."""
    root: str
    """The `Agent.id` of the agent that it starts from."""
    cap: int
    """The limit on the sum of its heartbeats and tokens."""
    improver: int
    """The `ImproverRecord.version` that it uses."""


class ImproverRecord(Record, frozen=True):
    """One version of the learned parameters that guide a branch's searches and drafters."""

    TABLE = "improvers"

    branch: str
    version: int
    """Counts from 0, which is the improver that the branch starts with."""
    since: int
    """The number of the first generation that may use it."""
    weights: dict[str, Any]
    """The improver's parameters, as JSON."""
    report: dict[str, Any] = {}
    """The report of the training that produced it. Empty if none did."""


class Option(msgspec.Struct, array_like=True):
    """One entry in the menu of a `Plan`."""

    label: str
    """The action, as text for the user."""
    value: float
    """The Scorer's estimate for it. In a sequential search, the parent's selection weight."""
    chance: float
    """The probability that the search gave to it."""


class Plan(Record, frozen=True):
    """One decision of a search: the available actions, and the one that it chose."""

    TABLE = "plans"

    branch: str
    generation: int
    """The number of the generation that it belongs to."""
    search: str
    """A `SearchRecord.name`. Empty in a sequential search."""
    number: int
    """The position of the decision within its search."""
    menu: list[Option]
    """The chosen option, and then the others from the most to the least probable."""
    choice: str
    """The chosen action, as text for the user."""


class ToolUse(msgspec.Struct, array_like=True):
    """The use of one of an agent's functions in one attempt, as the agent reported it."""

    runs: int = 0
    """The number of times that the function was called."""
    heartbeats: int = 0
    """The heartbeats that it used, including those of the functions that it called."""
    in_proof: bool = False
    """Whether text that it sent to Lean is part of the verified proof."""


class Attempt(Record, frozen=True):
    """The result of one agent on one task. All branches share this table."""

    TABLE = "attempts"

    agent: str
    """An `Agent.id`."""
    terms: str
    """A digest of the attempt's configuration: its budget, model, sample and `context_proofs`."""
    task: str
    """A `TaskRecord.id`. The task of a smoke test has no `TaskRecord`."""
    outcome: str
    """`solved`, `rejected`, `out_of_budget` or `agent_crashed`."""
    reason: str
    """A code for the cause of the outcome, as listed in `docs/trust.md`. Empty if solved."""
    message: str
    """The error, as text for the user."""
    heartbeats: int
    """The heartbeats charged for all of its runtime calls and for the final check."""
    tokens: int = 0
    """The model tokens, input and output, of all replies that it used."""
    seconds: float = 0.0
    """The wall time. No score depends on it."""
    lemmas: str = ""
    """The Lean source of the helper declarations that the agent submitted."""
    proof: str = ""
    """The proof that the agent submitted, whether or not it was verified."""
    theorem: str = ""
    """The full name of the verified theorem."""
    axioms: list[str] = []
    """The full names of the axioms that the verified proof depends on."""
    lemmas_used: int = 0
    """The number of submitted helper theorems that the verified proof depends on."""
    depth: int = 0
    """The length of the longest dependency chain among those helper theorems."""
    errors: list[str] = []
    """The distinct non-empty values of `Step.error` in its steps, sorted."""
    proof_context: dict[str, Any] = {}
    """The validator's report on the agent's proof context. Empty if the agent gave no answer."""
    tools: dict[str, ToolUse] = {}
    """The use of the agent's functions, by function name."""
    verifier: str = ""
    """The first 12 characters of the verifier's fingerprint, or empty if that is unknown. The
    `verifier` event with that fingerprint names the toolchain."""

    @property
    def solved(self) -> bool:
        return self.outcome == "solved"

    @property
    def cost(self) -> int:
        """The cost in a search's ledger, where a heartbeat and a token each count as 1."""
        return self.heartbeats + self.tokens


class Step(Record, frozen=True):
    """One runtime call of an agent. `agent`, `terms` and `task` identify its `Attempt`."""

    TABLE = "steps"

    agent: str
    terms: str
    task: str
    number: int
    """The position of the call within the attempt, from 0."""
    call: str
    """The type of call, such as `check`, `run`, `lookup` or `ask`."""
    place: str
    """The call site in the workspace, as `file:line:function`."""
    sent: str
    """The main input of the call: a proof, tactics, a query or a prompt."""
    arguments: dict[str, Any]
    """The call's other non-empty arguments, such as `goal` and `limit`. `opened` is the index of
    the first goal that the call created."""
    error: str
    """A code for the kind of error, or empty if the call succeeded."""
    answer: str
    """The response of Lean, the runtime or the model, as text."""
    heartbeats: int
    """The heartbeats charged, including the fixed charge for a call."""
    tokens: int = 0
    """The model tokens, input and output, of an `ask` call."""


class Charge(Record, frozen=True):
    """One entry in the ledger. A branch's spending is the sum of its charges.

    A model call has two: a reservation, and a correction to the actual cost, which can be negative.
    """

    TABLE = "charges"

    branch: str
    key: str
    """Unique within the branch. An attempt's is `SEARCH/AGENT/TERMS/TASK`, and a correction's is
    its reservation's key followed by `/real`."""
    purpose: str
    """The category of work, such as `benchmark`, `validation`, `smoke` or `draft`."""
    heartbeats: int = 0
    """The heartbeats of an attempt, or the fixed charge for other work."""
    tokens: int = 0
    """Model tokens, input and output."""
    usd: float = 0.0
    """The cost of those tokens in US dollars. 0 if the model's price is unknown."""
    search: str = ""
    """The name of the search whose budget it also counts against, or empty."""


class Reply(Record, frozen=True):
    """A model's reply, stored before it is used. All branches share this table."""

    TABLE = "replies"

    key: str
    """A digest of the model's name, the sampling parameters, the messages and the sample."""
    model: str
    """The model's name, as in the settings."""
    text: str
    """The reply with secrets redacted, or the service's error if it rejected the prompt."""
    problem: str
    """`truncated`, `empty` or `refused`. Empty for a complete reply."""
    tokens: int
    """The billed tokens, input and output. An upper estimate if the service reported none."""
    usd: float
    """The cost in US dollars. 0 if the model's price is unknown."""


class Event(Record, frozen=True):
    """An entry in the session's log."""

    TABLE = "events"

    branch: str
    """Empty for an event of the whole session."""
    kind: str
    """The type of event, such as `state`, `verifier`, `search_ended` or `retraction`."""
    data: dict[str, Any] = {}
    """The payload, whose keys depend on `kind`."""
    time: float = msgspec.field(default_factory=time.time)
    """The Unix time at which it occurred."""


class Command(Record, frozen=True):
    """A request to the engine. A `done` event with the command's row id acknowledges it."""

    TABLE = "commands"

    branch: str
    kind: str
    """`pause`, `resume`, `advance` or `stop`."""
