"""First-order patterns of theorems and goals, as `Leanevo/TermPatterns.lean` exports them.

A pattern is a string of tokens in postfix order. `NAME/N` applies a constant to N arguments,
without its instances. `?N` is a theorem's variable, and `_` is an omitted term. A token that starts
with `#` is a local variable, a binder or an application of a variable.
"""

from collections.abc import Iterator
from functools import lru_cache

type Tree = tuple[str, *tuple[Tree, ...]]
"""A token, followed by its arguments."""


@lru_cache(maxsize=16384)
def parse_pattern(pattern: str) -> Tree:
    stack: list[Tree] = []
    for token in pattern.split():
        arity_text = token.rpartition("/")[2]
        start = max(0, len(stack) - int(arity_text)) if arity_text.isdecimal() else len(stack)
        stack[start:] = [(token, *stack[start:])]
    return stack[-1] if stack else ("_",)


@lru_cache(maxsize=65536)
def collect_constants(pattern: str) -> frozenset[str]:
    """The tokens of `pattern` that are constants or numerals."""
    return frozenset(token for token in pattern.split() if token[0] not in "?#" and token != "_")


def collect_variables(pattern: str) -> set[str]:
    return {token for token in pattern.split() if token[0] == "?"}


def iterate_subtrees(tree: Tree) -> Iterator[Tree]:
    pending = [tree]
    while pending:
        subtree = pending.pop()
        yield subtree
        pending.extend(subtree[1:])


def match_tree(pattern: Tree, tree: Tree, bindings: dict[str, Tree]) -> bool:
    """Whether `tree` may be an instance of `pattern` under an extension of `bindings`.

    An omitted term on either side, and a `#` token of `pattern`, match anything.
    """
    token = pattern[0]
    if token == "_" or token[0] == "#" or tree[0] == "_":
        return True
    if token[0] == "?":
        return bindings.setdefault(token, tree) == tree
    if token != tree[0]:
        return False
    arguments = zip(pattern[1:], tree[1:], strict=False)
    return all(match_tree(left, right, bindings) for left, right in arguments)
