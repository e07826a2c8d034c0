"""Reads and edits a Python file of a workspace through its syntax tree."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from ..chooser import InapplicableEditError

TOOLS_FILE = "tactics.py"
ENTRY_FUNCTION = "prove"
INDENT = "    "
_MAX_CHAIN_WIDTH = 92
_PARSER = Parser(Language(tree_sitter_python.language()))


def get_node_text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def iter_descendants(node: Node, node_type: str) -> Iterator[Node]:
    """Yields the nodes of `node_type` at or below `node`, in source order."""
    stack = [node]
    while stack:
        current = stack.pop()
        if current.type == node_type:
            yield current
        stack += reversed(current.children)


def _list_or_operands(node: Node) -> list[str]:
    """Returns the text of each operand of an `or` expression, however it is parenthesised."""
    operands = []
    stack = [node]
    while stack:
        current = stack.pop()
        is_or = get_node_text(current.child_by_field_name("operator")) == "or"
        if is_or or current.type == "parenthesized_expression":
            children = [child for child in current.named_children if child.type != "comment"]
            stack += reversed(children)
        else:
            operands.append(get_node_text(current))
    return operands


def get_called_name(expression: str) -> str:
    """Returns `f` for `f(goal)`, and any other `expression` unchanged."""
    return expression.removesuffix("(goal)")


def format_call_chain(chain: Sequence[str], indent: str) -> str:
    """Returns the `or` of `chain`, formatted to follow a `return` that is indented by `indent`."""
    one_line = " or ".join(chain) or "None"
    if len(indent + one_line) <= _MAX_CHAIN_WIDTH:
        return one_line
    line_break = f"\n{indent}{INDENT}"
    operands = f"{line_break}or ".join(chain)
    return f"({line_break}{operands}\n{indent})"


@dataclass(frozen=True)
class Program:
    """The immutable text of a file. Every edit returns a new program.

    The members that read or change the call chain raise `InapplicableEditError` if the file has no
    `prove` that returns a value.
    """

    text: str

    @cached_property
    def root_node(self) -> Node:
        return _PARSER.parse(self.text.encode()).root_node

    @cached_property
    def functions(self) -> dict[str, Node]:
        """The top-level function definitions with their decorators, by name."""
        functions = {}
        for node in self.root_node.named_children:
            definition = node.child_by_field_name("definition") or node
            if definition.type == "function_definition":
                functions[get_node_text(definition.child_by_field_name("name"))] = node
        return functions

    def get_function_source(self, name: str) -> str:
        return get_node_text(self.functions[name])

    def get_body(self, name: str) -> str:
        """Returns the function's body without its integers.

        This identifies a tool, whatever its name and however its parameters are tuned.
        """
        body = get_node_text(self.functions[name].child_by_field_name("body"))
        return re.sub(r"\b\d+\b", "", body)

    def _replace_bytes(self, start: int, end: int, text: str) -> Program:
        data = self.text.encode()
        return Program((data[:start] + text.encode() + data[end:]).decode())

    def replace_node(self, node: Node, text: str) -> Program:
        return self._replace_bytes(node.start_byte, node.end_byte, text)

    def insert_before(self, node: Node, text: str) -> Program:
        return self._replace_bytes(node.start_byte, node.start_byte, text)

    @cached_property
    def _chain_node(self) -> Node:
        """The expression of the last `return` in `prove`."""
        entry = self.functions.get(ENTRY_FUNCTION)
        returns = list(iter_descendants(entry, "return_statement")) if entry else []
        if not returns or not returns[-1].named_children:
            raise InapplicableEditError(
                f"{TOOLS_FILE} has no `{ENTRY_FUNCTION}` that returns a script"
            )
        return returns[-1].named_children[0]

    @property
    def call_chain(self) -> list[str]:
        """The expressions that `prove` evaluates in order, until one returns a script."""
        return [operand for operand in _list_or_operands(self._chain_node) if operand != "None"]

    @property
    def tool_names(self) -> list[str]:
        """The functions of this file that `call_chain` calls on the goal, in its order."""
        names = map(get_called_name, self.call_chain)
        return [name for name in names if name in self.functions and name != ENTRY_FUNCTION]

    @property
    def tool_bodies(self) -> set[str]:
        return {self.get_body(name) for name in self.tool_names}

    def with_call_chain(self, chain: Sequence[str]) -> Program:
        return self.replace_node(self._chain_node, format_call_chain(chain, INDENT))

    def with_tool(self, name: str, source: str, position: int) -> Program:
        """Appends `source` to the file, and inserts its call at `position` of the call chain."""
        chain = self.call_chain
        chain.insert(position, f"{name}(goal)")
        text = self.with_call_chain(chain).text
        return Program(f"{text.rstrip()}\n\n\n{source.rstrip()}\n")

    def without_tool(self, name: str) -> Program:
        """Removes the tool from the call chain, and its definition unless other code calls it."""
        chain = [expression for expression in self.call_chain if expression != f"{name}(goal)"]
        program = self.with_call_chain(chain)
        for call in iter_descendants(program.root_node, "call"):
            if get_node_text(call.child_by_field_name("function")) == name:
                return program
        definition = program.functions[name]
        preceding_code = program.text.encode()[: definition.start_byte].rstrip()
        return program._replace_bytes(len(preceding_code), definition.end_byte, "")

    def find_unused_name(self, base_name: str) -> str:
        """Returns `base_name`, with the lowest suffix from `_2` on if the file already uses it."""
        used_names = set(map(get_node_text, iter_descendants(self.root_node, "identifier")))
        name = base_name
        suffix = 1
        while name in used_names:
            suffix += 1
            name = f"{base_name}_{suffix}"
        return name
