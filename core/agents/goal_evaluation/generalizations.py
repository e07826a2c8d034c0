"""Conjectures that imply a goal.

A `generalization` is the goal with fewer hypotheses, and with variables in place of subterms. An
`implication` concludes a generalization of the target from a premise that is not a hypothesis.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from ...agent_runtime.analysis import Conjecture
from .conjecture_tester import ConjectureTester, is_equation_term
from .terms import (
    Application,
    Term,
    Variable,
    count_nodes,
    iterate_subterms,
    list_variables,
    match_term,
    replace_subterms,
)

_MAX_REPLACED_SUBTERMS = 8


class GeneralizationGenerator:
    def __init__(self, tester: ConjectureTester) -> None:
        self._tester = tester
        self._model = tester.model

    def list_generalizable_subterms(self) -> list[tuple[str, bool]]:
        """Subterms that can be replaced by a variable throughout the goal, as far as testing can
        tell, and whether each is a constant."""
        found = []
        for subterm in self._list_replaceable_subterms():
            replacement: dict[Term, Term] = {subterm: Variable("generalized", subterm.type)}
            *premises, target = (
                replace_subterms(term, replacement)
                for term in (*self._tester.hypotheses, self._model.target)
            )
            is_constant = not list_variables(subterm)
            if self._tester.is_testable(target):
                is_plausible = self._tester.passes_tests(premises, target)
            else:
                is_plausible = not is_constant and self._count_occurrences()[subterm] > 1
            if is_plausible:
                found.append((self._model.format_term(subterm), is_constant))
        return found

    def _count_occurrences(self) -> Counter[Term]:
        terms = (self._model.target, *self._tester.hypotheses)
        return Counter(subterm for term in terms for subterm in iterate_subterms(term))

    def _list_replaceable_subterms(self) -> list[Term]:
        """The target's compound subterms: repeated ones first, and then larger ones."""
        counts = self._count_occurrences()
        subterms = [
            term
            for term in self._tester.list_data_subterms([self._model.target])
            if not self._tester.is_boolean(term)
        ]
        subterms.sort(key=lambda term: (counts[term] < 2, -count_nodes(term)))
        return subterms[:_MAX_REPLACED_SUBTERMS]

    def iterate_generalizations(self) -> Iterator[Conjecture]:
        if not self._tester.is_testable(self._model.target):
            return
        subterms = self._list_replaceable_subterms()
        accepted: list[tuple[tuple[Term, ...], Term]] = []
        for replaced in (item for n in (3, 2, 1, 0) for item in combinations(subterms, n)):
            replacements: dict[Term, Term] = {
                term: Variable(f"generalized_{subterms.index(term)}", term.type)
                for term in replaced
            }
            target = replace_subterms(self._model.target, replacements)
            if len(set(list_variables(target)) & set(replacements.values())) < len(replaced):
                continue
            hypotheses = [replace_subterms(term, replacements) for term in self._tester.hypotheses]
            for premises in (item for n in range(3) for item in combinations(hypotheses, n)):
                if not replaced and len(premises) == len(self._model.hypotheses):
                    break
                if self._tester.passes_tests(premises, target):
                    if not any(
                        _is_more_general(general, (premises, target)) for general in accepted
                    ):
                        accepted.append((premises, target))
                        yield from self._iterate_new_generalization(premises, target)
                    break
            else:
                if len(replaced) == 1:
                    yield from self._iterate_implications(target, replacements[replaced[0]])

    def _iterate_new_generalization(
        self, premises: Sequence[Term], target: Term
    ) -> Iterator[Conjecture]:
        """An equation gets its larger side on the left, so that rewriting with it terminates."""
        if is_equation_term(target, self._model):
            sides = sorted(target.operands, key=count_nodes, reverse=True)
            if not premises and not self._tester.add_equation(*sides):
                return
            target = target._replace(operands=tuple(sides))
        yield self._format_implication(premises, target, "generalization")

    def _iterate_implications(self, target: Term, variable: Term) -> Iterator[Conjecture]:
        """Invariant lemmas, `P x → P (f x)`: the premise is `target` without a context around
        `variable`."""
        is_equation = is_equation_term(target, self._model) and not self._tester.is_boolean(
            target.operands[0]
        )
        if is_equation or list(iterate_subterms(target)).count(variable) > 1:
            return
        for subterm in self._tester.list_data_subterms([target]):
            if subterm.type == variable.type and variable in iterate_subterms(subterm):
                premise = replace_subterms(target, {subterm: variable})
                is_trivial = isinstance(premise, Application) and variable in premise.operands
                if not is_trivial and self._tester.passes_tests([premise], target):
                    yield self._format_implication([premise], target, "implication")

    def _format_implication(self, premises: Sequence[Term], target: Term, kind: str) -> Conjecture:
        terms = [*premises, target]
        binders, texts = self._tester.format_binders(terms)
        statement = binders + " → ".join(f"({text})" if "↔" in text else text for text in texts)
        return Conjecture(statement, kind, sum(map(count_nodes, terms)))


def _is_more_general(
    general: tuple[tuple[Term, ...], Term], special: tuple[tuple[Term, ...], Term]
) -> bool:
    return len(general[0]) <= len(special[0]) and match_term(general[1], special[1], {})
