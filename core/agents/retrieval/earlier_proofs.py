"""Ranks the theorems before a task by similarity to a goal, and adapts their proofs to it."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from textwrap import dedent, indent
from typing import Literal

import msgspec

from ...agent_runtime.analysis import SimilarProof
from ...lean_syntax import find_comments_and_strings

_IDENTIFIER = re.compile(r"[^\W\d][\w'!?]*(?:\.[^\W\d][\w'!?]*)*")
_TOKEN = re.compile(r"[^\W\d][\w'!?]*|\d+|[^\w\s(){}:,.]+")
_NAME_FRAGMENT = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+|[^_.]")
_THEOREM_HEAD = re.compile(r"\b(?:theorem|lemma)\s+([^\s({\[:]+)")
_ALTERNATIVES = re.compile(r"\s+with\s*\|.*", re.DOTALL)
_KEYWORDS = frozenset(["if", "then", "else", "fun", "by", "match", "with", "let", "at"])
_TACTIC_WORDS = frozenset(["rfl", "ext", "symm", "trans", "congr", "elim", "intro", "subst", "mpr"])
"""These are also the last components of theorem names."""
_RECENCY_WEIGHT = 0.25
"""The similarity bonus of the theorem just before the task. The nth before it gets that over √n."""
_MAX_PROOF_LENGTH = 3000
_ADAPTED_USAGE_COUNT = 8
"""The names in the adapted scripts of this many proofs count as used too."""
_NAME_USE = re.compile(rf"(← ?)?({_IDENTIFIER.pattern})")


class EarlierTheorem(msgspec.Struct, frozen=True):
    name: str
    signature: str
    proof: str
    form: Literal["tactic", "term", "equations"]
    steps: list[str]


@dataclass
class NameUsage:
    """How the earlier proofs use each component of a name."""

    similarities: dict[str, float] = field(default_factory=dict)
    """The greatest similarity to the task of a theorem whose proof uses it."""
    counts: Counter[str] = field(default_factory=Counter)
    reverse_counts: Counter[str] = field(default_factory=Counter)
    """The uses after `←`."""
    qualified_names: set[str] = field(default_factory=set)
    """The pairs of adjacent components, such as `List.map_id`."""

    def add_proof(self, script: str, similarity: float) -> None:
        for arrow, identifier in dict.fromkeys(_NAME_USE.findall(script)):
            components = identifier.split(".")
            self.qualified_names.update(map(".".join, pairwise(components)))
            for name in components:
                if "_" in name or (len(name) > 2 and name not in _TACTIC_WORDS):
                    self.similarities[name] = max(similarity, self.similarities.get(name, 0))
                    self.counts[name] += 1
                    self.reverse_counts[name] += bool(arrow)


def _remove_comments(text: str) -> str:
    for start, end in reversed(list(find_comments_and_strings(text))):
        if text[start] in "-/":
            text = text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())


def _format_script(theorem: EarlierTheorem) -> str:
    text = dedent(_remove_comments(theorem.proof))
    if theorem.form == "tactic":
        return text
    opening = "exact" if theorem.form == "term" else "exact fun"
    return f"{opening}\n{indent(text, '  ')}" if "\n" in text else f"{opening} {text}"


def _extract_features(name: str, statement: str) -> set[str]:
    """Name fragments, tokens and token pairs. Short identifiers, which are variables, are alike."""
    tokens = ["_" if t[0].isalpha() and len(t) < 3 else t for t in _TOKEN.findall(statement)]
    fragments = [f"#{fragment.lower()}" for fragment in _NAME_FRAGMENT.findall(name)]
    return {
        *tokens,
        *fragments,
        *map(" ".join, pairwise(tokens)),
        *map(" ".join, pairwise(fragments)),
    }


def _align_tokens(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """The most frequent replacement of each token, where equally long runs differ."""
    votes: Counter[tuple[str, str]] = Counter()
    for _, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if b - a == d - c:
            votes.update(zip(old[a:b], new[c:d], strict=True))
    mapping: dict[str, str] = {}
    for (source, replacement), _ in sorted(
        votes.items(), key=lambda v: (-v[1], v[0][0] == v[0][1])
    ):
        is_name = source[0].isalpha() and replacement[0].isalpha()
        lengths = sorted([len(source), len(replacement)])
        mixes_variable_and_constant = lengths[0] <= 2 and lengths[1] > 4
        if (
            is_name
            and not mixes_variable_and_constant
            and _KEYWORDS.isdisjoint((source, replacement))
        ):
            mapping.setdefault(source, replacement)
    return {source: replacement for source, replacement in mapping.items() if source != replacement}


def _find_common_prefix(left: str, right: str) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(left, right, strict=False))
    return "".join(character for character, _ in pairs)


class _Renaming:
    """Maps the identifiers of an earlier proof as its statement maps to the task's."""

    def __init__(
        self, theorem: EarlierTheorem, name: str, signature: str, known: Container[str]
    ) -> None:
        self._known = known
        self._tokens = _align_tokens(_TOKEN.findall(theorem.signature), _TOKEN.findall(signature))
        old_name, new_name = theorem.name.rpartition(".")[2], name.rpartition(".")[2]
        self._old_name, self._new_name = old_name, new_name
        words = _align_tokens(old_name.split("_"), new_name.split("_"))
        fragments = _align_tokens(
            _NAME_FRAGMENT.findall(old_name), _NAME_FRAGMENT.findall(new_name)
        )
        self._words = {old: new for old, new in self._tokens.items() if len(old) > 2} | words
        self._fragments = fragments | {a.capitalize(): b.capitalize() for a, b in fragments.items()}

    def rename_text(self, text: str) -> str:
        return _IDENTIFIER.sub(
            lambda found: ".".join(map(self._rename_component, found[0].split("."))), text
        )

    def _complete_analogy(self, component: str) -> str:
        """The name that differs from the task's as `component` differs from the earlier theorem's.

        If the proof of `max_comm` uses `min_comm`, then that of `max_self` may use `min_self`.
        """
        old_name, new_name = self._old_name, self._new_name
        prefix = _find_common_prefix(old_name, component)
        old_rest, rest = old_name.removeprefix(prefix), component.removeprefix(prefix)
        suffix = _find_common_prefix(old_rest[::-1], rest[::-1])[::-1]
        if "_" not in component or len(prefix + suffix) < 0.6 * len(component):
            return component
        removed, inserted = old_rest.removesuffix(suffix), rest.removesuffix(suffix)
        if not suffix and new_name.endswith(removed):
            return new_name.removesuffix(removed) + inserted
        anchor = prefix[-1:]
        if anchor + removed not in new_name:
            return component
        return new_name.replace(anchor + removed, anchor + inserted, 1)

    def _rename_component(self, component: str) -> str:
        if component in self._tokens:
            return self._tokens[component]
        by_words = "_".join(self._words.get(word, word) for word in component.split("_"))
        by_fragments = _NAME_FRAGMENT.sub(lambda f: self._fragments.get(f[0], f[0]), component)
        for candidate in (self._complete_analogy(component), by_words, by_fragments):
            if candidate != component and candidate in self._known:
                return candidate
        return component


def split_statement(statement: str) -> tuple[str, str]:
    """A theorem's name, and its binders and claim."""
    text = _remove_comments(statement)
    head = _THEOREM_HEAD.search(text)
    return (head[1], text[head.end() :]) if head else ("", text)


class EarlierProofs:
    def __init__(
        self, theorems: Sequence[EarlierTheorem], statement: str, known: Container[str]
    ) -> None:
        """`statement` is the task's. `known` holds the last component of each constant in scope."""
        self._name, self._signature = split_statement(statement)
        self._known = known
        self._adapted: dict[int, SimilarProof] = {}
        self._theorems = [
            theorem
            for theorem in reversed(theorems)
            if len(theorem.proof) <= _MAX_PROOF_LENGTH and "sorry" not in theorem.proof
        ]
        self._features = [_extract_features(t.name, t.signature) for t in self._theorems]
        self._frequencies = Counter(feature for features in self._features for feature in features)
        self._norms = [self._compute_weight(features) for features in self._features]

    def _compute_weight(self, features: Iterable[str]) -> float:
        total = len(self._theorems) + 2
        return math.fsum(math.log(total / (self._frequencies[item] + 1)) for item in features)

    @property
    def is_empty(self) -> bool:
        return not self._theorems

    def _compute_similarities(self, goal_text: str | None) -> list[float]:
        query = _extract_features(self._name, goal_text or self._signature)
        query_norm = self._compute_weight(query)
        return [
            self._compute_weight(query & features) / (math.sqrt(norm * query_norm) or 1)
            + _RECENCY_WEIGHT / math.sqrt(age)
            for age, (features, norm) in enumerate(zip(self._features, self._norms, strict=True), 1)
        ]

    def find_similar(self, goal_text: str | None, count: int) -> list[SimilarProof]:
        """By cosine similarity to `goal_text`, or to the task's statement if that is None."""
        similarities = self._compute_similarities(goal_text)
        proofs = []
        for index in sorted(range(len(similarities)), key=lambda i: -similarities[i])[:count]:
            if index not in self._adapted:
                self._adapted[index] = self._adapt_proof(self._theorems[index])
            proofs.append(replace(self._adapted[index], similarity=round(similarities[index], 4)))
        return proofs

    def count_name_usage(self) -> NameUsage:
        usage = NameUsage()
        for theorem, similarity in zip(
            self._theorems, self._compute_similarities(None), strict=True
        ):
            usage.add_proof(_remove_comments(theorem.proof), similarity)
        for proof in self.find_similar(None, _ADAPTED_USAGE_COUNT):
            if proof.adapted_script != proof.script:
                usage.add_proof(proof.adapted_script, proof.similarity)
        return usage

    def _adapt_proof(self, theorem: EarlierTheorem) -> SimilarProof:
        rename = _Renaming(theorem, self._name, self._signature, self._known).rename_text
        script = _format_script(theorem)
        steps = [_ALTERNATIVES.sub("", dedent(_remove_comments(step))) for step in theorem.steps]
        identifiers = dict.fromkeys(_IDENTIFIER.findall(f"{rename(script)} {script}"))
        for step in steps:  # A tactic such as `ext` may share its name with a theorem.
            identifiers.pop(step.strip().partition(" ")[0], None)
        return SimilarProof(
            name=theorem.name,
            statement=" ".join(theorem.signature.split()),
            script=script,
            adapted_script=rename(script),
            steps=list(dict.fromkeys(rename(step) for step in steps if step and step[0] != "·")),
            premises=[name for name in identifiers if name.rpartition(".")[2] in self._known],
            similarity=0,
        )
