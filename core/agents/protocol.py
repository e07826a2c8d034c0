"""The messages that an agent can send to the engine. Any other line ends its run."""

from typing import Annotated, Any, Literal

import msgspec

MAX_LINE_BYTES = 4 * 2**20

Text = Annotated[str, msgspec.Meta(max_length=400_000)]
ShortText = Annotated[str, msgspec.Meta(max_length=500)]
Index = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
HeartbeatLimit = Annotated[int, msgspec.Meta(ge=1, le=10**15)]
ResultCount = Annotated[int, msgspec.Meta(ge=0, le=256)]
TestCount = Annotated[int, msgspec.Meta(ge=1, le=10_000)]
Files = dict[ShortText, str]


class AgentMessage(msgspec.Struct, tag_field="call", tag=str.lower, kw_only=True, frozen=True):
    place: ShortText = ""
    """The call site in the workspace, as `path:line:function`."""


class Ready(AgentMessage, frozen=True):
    """Sent before any of the agent's code is loaded."""


class Check(AgentMessage, frozen=True):
    proof: Text
    lemmas: Text = ""
    statement: Text | None = None
    limit: HeartbeatLimit | None = None


class Sketch(AgentMessage, frozen=True):
    proof: Text
    lemmas: Text = ""
    limit: HeartbeatLimit | None = None


class Run(AgentMessage, frozen=True):
    goal: Index
    tactics: Text
    limit: HeartbeatLimit


class Batch(AgentMessage, frozen=True):
    """Runs each of `tactics` on the goal, up to the first that closes it."""

    goal: Index
    tactics: Annotated[list[Text], msgspec.Meta(max_length=256)]
    limit: HeartbeatLimit
    reserve: Index = 0
    """No further tactic starts once the attempt has at most this many heartbeats left."""


class SimilarProofs(AgentMessage, tag="similar_proofs", frozen=True):
    goal: Index
    count: ResultCount


class RankedPremises(AgentMessage, tag="ranked_premises", frozen=True):
    goal: Index
    count: ResultCount


class Recursion(AgentMessage, frozen=True):
    """Requests the goal's recursive calls and its possible induction targets."""

    goal: Index


class Counterexample(AgentMessage, frozen=True):
    goal: Index
    test_count: TestCount


class Statements(AgentMessage, frozen=True):
    """Requests a counterexample to each of `statements`, in the context of the goal."""

    goal: Index
    statements: Annotated[list[Text], msgspec.Meta(max_length=256)]
    test_count: TestCount


class Interpretations(AgentMessage, frozen=True):
    """Requests the counterparts in `Nat` of the goal's functions on unary number types."""

    goal: Index


class Conjectures(AgentMessage, frozen=True):
    goal: Index
    count: ResultCount


class Generalizations(AgentMessage, frozen=True):
    goal: Index


class Witnesses(AgentMessage, frozen=True):
    goal: Index
    count: ResultCount


class Explain(AgentMessage, frozen=True):
    """Requests all of Lean's messages for an earlier step."""

    step: Index


class Show(AgentMessage, frozen=True):
    """Requests a goal's target, hypotheses and definitions."""

    goal: Index


class Premises(AgentMessage, frozen=True):
    goal: Index
    count: ResultCount
    not_in_simp: bool = False


class State(AgentMessage, frozen=True):
    """Requests a goal as a self-contained lemma."""

    goal: Index


class Search(AgentMessage, frozen=True):
    words: ShortText
    count: ResultCount


class Lookup(AgentMessage, frozen=True):
    name: ShortText


class Context(AgentMessage, frozen=True):
    """Requests the source before the task, without proofs."""


class ChatMessage(msgspec.Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: Text


class Ask(AgentMessage, frozen=True):
    messages: Annotated[list[ChatMessage], msgspec.Meta(min_length=1, max_length=200)]
    sample: Annotated[int, msgspec.Meta(ge=0)] = 0


class Smoke(AgentMessage, frozen=True):
    files: Files


class FinalMessage(AgentMessage, kw_only=True, frozen=True):
    runs: Annotated[dict[ShortText, Index], msgspec.Meta(max_length=2000)] = {}
    """The call count of each function of the workspace."""
    spent: Annotated[dict[ShortText, Index], msgspec.Meta(max_length=2000)] = {}
    """The heartbeats spent while each function was on the stack."""


class SolveResult(msgspec.Struct, frozen=True):
    """The return value of `solve`. Its `ok` is ignored."""

    proof_body: Text | None
    lemmas: Text = ""
    proof_context: Any = None
    tools: list[ShortText] = []
    """The functions that contributed to the proof, if the runtime recorded them."""


class Answer(FinalMessage, frozen=True):
    answer: SolveResult


class Child(FinalMessage, frozen=True):
    files: Files
    intent: Text


class Failure(FinalMessage, frozen=True):
    reason: Literal["budget", "time", "memory", "model", "exception"]
    text: Text


LeanCall = Check | Sketch | Run
EvaluationCall = (
    Counterexample | Statements | Conjectures | Generalizations | Interpretations | Witnesses
)
AnalysisCall = SimilarProofs | RankedPremises | Recursion | EvaluationCall
Call = (
    LeanCall
    | Batch
    | AnalysisCall
    | Explain
    | Show
    | State
    | Premises
    | Search
    | Lookup
    | Context
    | Ask
    | Smoke
)
AnyMessage = Call | Ready | Answer | Child | Failure

decode_message = msgspec.json.Decoder(AnyMessage).decode
