"""First-order terms over a goal's function symbols."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple


class Variable(NamedTuple):
    name: str
    type: int


class Application(NamedTuple):
    symbol: int
    operands: tuple[Term, ...]
    type: int


type Term = Variable | Application


def iterate_subterms(term: Term) -> Iterator[Term]:
    """`term` and all of its subterms, in pre-order."""
    yield term
    if isinstance(term, Application):
        for operand in term.operands:
            yield from iterate_subterms(operand)


def count_nodes(term: Term) -> int:
    return sum(1 for _ in iterate_subterms(term))


def list_variables(*terms: Term) -> list[Variable]:
    """Without duplicates, in order of first occurrence."""
    subterms = (subterm for term in terms for subterm in iterate_subterms(term))
    return list(dict.fromkeys(item for item in subterms if isinstance(item, Variable)))


def replace_subterms(term: Term, replacements: Mapping[Term, Term]) -> Term:
    if term in replacements:
        return replacements[term]
    if isinstance(term, Variable):
        return term
    operands = tuple(replace_subterms(operand, replacements) for operand in term.operands)
    return Application(term.symbol, operands, term.type)


def match_term(pattern: Term, term: Term, bindings: dict[Term, Term]) -> bool:
    """Whether `term` is an instance of `pattern` under an extension of `bindings`."""
    if isinstance(pattern, Variable):
        return pattern.type == term.type and bindings.setdefault(pattern, term) == term
    if isinstance(term, Variable) or term.symbol != pattern.symbol:
        return False
    pairs = zip(pattern.operands, term.operands, strict=True)
    return all(match_term(left, right, bindings) for left, right in pairs)
