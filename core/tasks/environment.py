"""Tracks the definitions of a Lean context, and hashes terms with the definitions that they use.

Names are resolved from the text, without Lean. The hash of a definition covers the hashes of its
dependencies, so one pass over a file gives transitive closures.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from ...trusted_lean.problem import compute_digest
from .tokens import is_name, number_variables, parse_binder, split_binders, split_tokens

_TYPES = frozenset({"structure", "inductive", "class"})
_DEFINITIONS = _TYPES | {"def", "abbrev", "opaque", "axiom", "irreducible_def"}
_NOTATIONS = frozenset({"notation", "infix", "infixl", "infixr", "prefix", "postfix", "macro"})
_COMMAND_STARTS = _DEFINITIONS | _NOTATIONS | {
    "instance", "variable", "include", "omit", "theorem", "lemma", "example", "namespace",
    "section", "mutual", "end", "open", "export", "set_option", "attribute", "universe", "import",
    "syntax", "macro_rules", "elab", "deriving", "@[", "private", "protected", "public",
    "noncomputable", "nonrec", "partial", "unsafe", "local", "scoped", "alias", "add_decl_doc",
    "grind_pattern", "declare_syntax_cat",
}  # fmt: skip
_DIAGNOSTIC_COMMANDS = frozenset(
    {"eval", "eval!", "check", "print", "reduce", "synth", "guard", "guard_msgs"}
)
_IGNORED_CLASSES = ("Decidable", "Repr", "ToString", "Hashable")
"""Prefixes of classes whose instances do not change what a statement asserts."""
_OPERATORS = {
    "Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "Mod": "%", "Pow": "^", "Neg": "-",
    "LE": "≤", "LT": "<", "Dvd": "∣", "Membership": "∈", "Append": "+", "BEq": "=",
}  # fmt: skip
_CORE_TYPES = ("Nat", "Int", "Bool", "List", "Array", "String", "Char", "Option", "Prod", "Fin")


@dataclass(frozen=True)
class _Definition:
    hash: str
    type_names: tuple[str, ...] = ()
    """The capitalized names in its text: candidate namespaces for dot notation on its value."""


@dataclass
class _Scope:
    namespace: str = ""
    """Empty, or with a trailing dot."""
    open_namespaces: dict[str, None] = field(default_factory=dict)
    variables: dict[str, _Definition] = field(default_factory=dict)
    included_hash: str = ""
    """A hash of the variables that `include` adds to every theorem."""


def _split_commands(tokens: list[str]) -> list[list[str]]:
    commands: list[list[str]] = [[""]]
    for token in tokens:
        current = commands[-1]
        if token in _DIAGNOSTIC_COMMANDS and current[-1] == "#":
            current[-1:] = [] if len(current) > 1 else [""]
            commands.append(["#"])
        elif token in _COMMAND_STARTS and current != ["class"]:
            commands.append([token])
        elif current[0] in ("open", "set_option") and current[-1] == "in" and token != "#":
            commands.pop()  # A term or tactic: the previous command continues.
            commands[-1] += [*current, token]
        else:
            current.append(token)
    return commands


def _list_type_names(tokens: Sequence[str]) -> tuple[str, ...]:
    names = [token.rpartition(".")[2] for token in tokens if token[0].isupper()]
    return tuple(dict.fromkeys(names))


def _list_members(command: Sequence[str]) -> list[str]:
    """The constructors or fields of a type."""
    pairs = list(pairwise(command[2:]))
    constructors = [second for first, second in pairs if first == "|"]
    return constructors or [first for first, second in pairs if second == ":"]


class Environment:
    def __init__(self) -> None:
        self._scopes = [_Scope()]
        self._definitions: dict[str, _Definition] = {}
        """By full name."""
        self._members: dict[str, dict[str, _Definition]] = {}
        """By the last component of the name, then by the component before it."""
        self._notations: dict[str, dict[int, dict[tuple[str, ...], str]]] = {}
        """The hash of each notation, by the first token, the length and the tokens of its atom."""

    def read_commands(self, text: str) -> None:
        """Apply `text`, which continues the context read so far."""
        mutual: list[list[str]] | None = None
        for command in _split_commands(split_tokens(text)):
            if command[0] == "mutual":
                mutual = []
            elif mutual is None:
                self._apply_command(command)
            elif command[0] == "end":
                self._add_definitions(mutual)
                mutual = None
            elif command[0] in _DEFINITIONS and len(command) > 1:
                mutual.append(command)

    def hash_statement(self, name: str, tokens: Sequence[str]) -> str:
        """`name` is not hashed: it only opens its namespace. `tokens` are normalized."""
        return compute_digest(self._hash_term(name, tokens), self._scopes[-1].included_hash)

    def _apply_command(self, command: list[str]) -> None:
        keyword, arguments, scope = command[0], command[1:], self._scopes[-1]
        if keyword in ("namespace", "section"):
            suffix = f"{arguments[0]}." if keyword == "namespace" and arguments else ""
            inner_scope = _Scope(
                namespace=scope.namespace + suffix,
                open_namespaces=dict(scope.open_namespaces),
                variables=dict(scope.variables),
                included_hash=scope.included_hash,
            )
            self._scopes.append(inner_scope)
        elif keyword == "end" and len(self._scopes) > 1:
            self._scopes.pop()
        elif keyword in ("open", "export"):
            for name in arguments:
                for namespace in (f"{name}.", f"{scope.namespace}{name}."):
                    scope.open_namespaces.pop(namespace, None)
                    scope.open_namespaces[namespace] = None
        elif keyword == "variable":
            self._add_variables(arguments)
        elif keyword == "include":
            variables_hash = self._hash_term("", arguments)
            scope.included_hash = compute_digest(scope.included_hash, variables_hash)
        elif keyword == "instance":
            self._add_instance(arguments)
        elif keyword in _NOTATIONS:
            atoms = [split_tokens(token[1:-1]) for token in arguments if token[0] == '"']
            self._add_notation(max(atoms, key=len, default=[]), self._hash_term("", command))
        elif keyword in _DEFINITIONS and arguments:
            self._add_definitions([command])

    def _add_definitions(self, commands: list[list[str]]) -> None:
        """`commands` is one definition or a mutual block. All its names get one hash."""
        commands = [
            [command[0], *command[2:]] if command[1] in _TYPES and command[2:] else command
            for command in commands
        ]
        hashes = [self._hash_term(name, number_variables(body)) for _, name, *body in commands]
        for command in commands:
            definition = _Definition(compute_digest(*hashes), _list_type_names(command[2:]))
            name = (self._scopes[-1].namespace + command[1]).rpartition("_root_.")[2]
            self._register_definition(name, definition)
            if command[0] in _TYPES:
                for member in _list_members(command):
                    self._register_definition(f"{name}.{member}", definition)

    def _register_definition(self, name: str, definition: _Definition) -> None:
        self._definitions[name] = definition
        namespace, _, last = name.rpartition(".")
        self._members.setdefault(last, {})[namespace.rpartition(".")[2]] = definition

    def _add_variables(self, arguments: list[str]) -> None:
        variables = self._scopes[-1].variables
        for group in split_binders(arguments)[0]:
            names, binder_type = parse_binder(group)
            if not binder_type:
                continue  # Only the binder's brackets change.
            variable = _Definition(self._hash_term("", binder_type), _list_type_names(binder_type))
            if group[0] == "[":
                for name in variables.keys() & binder_type:
                    variables[name] = replace(variables[name], hash=variable.hash)
            variables.update(dict.fromkeys(names, variable))

    def _add_instance(self, arguments: list[str]) -> None:
        """An instance becomes part of the context's definitions that its type names. If there are
        none, it becomes part of its class's operator."""
        is_named = bool(arguments) and is_name(arguments[0])
        unnamed = arguments[1:] if is_named else arguments
        body = number_variables(unnamed)
        _, remainder = split_binders(unnamed)
        signature = remainder[1:] if remainder[:1] == [":"] else []
        signature = list(takewhile(lambda token: token not in (":=", "where"), signature))
        if not signature or signature[0].startswith(_IGNORED_CLASSES):
            return
        instance_hash, namespaces = self._hash_term("", body), self._list_namespaces("")
        targets = [name for token in signature if (name := self._resolve_name(token, namespaces))]
        for name in targets:
            previous = self._definitions[name]
            combined_hash = compute_digest(previous.hash, instance_hash)
            self._register_definition(name, replace(previous, hash=combined_hash))
        if not targets:
            operator = _OPERATORS.get(signature[0].removeprefix("H"), signature[0])
            self._add_notation([operator], instance_hash)
        if is_named:
            self._register_definition(
                self._scopes[-1].namespace + arguments[0], _Definition(instance_hash)
            )

    def _add_notation(self, atom: list[str], notation_hash: str) -> None:
        if atom and atom[0] not in _CORE_TYPES:  # `split_tokens` already reads `ℕ` as `Nat`.
            by_length = self._notations.setdefault(atom[0], {})
            by_length.setdefault(len(atom), {})[tuple(atom)] = notation_hash

    def _list_namespaces(self, declaration_name: str) -> list[str]:
        """The prefixes under which a name is looked up, in order of priority."""
        scope = self._scopes[-1]
        parts = (scope.namespace + declaration_name).split(".")[:-1]
        enclosing = [".".join(parts[:count]) + "." for count in range(len(parts), 0, -1)]
        return [*enclosing, "", *reversed(scope.open_namespaces)]

    def _resolve_name(self, name: str, namespaces: list[str]) -> str | None:
        if name.rpartition(".")[2] not in self._members:
            return None
        name = name.removeprefix("_root_.")
        for namespace in namespaces:
            if namespace + name in self._definitions:
                return namespace + name
        return None

    def _find_definitions(self, name: str, tokens: Sequence[str]) -> list[_Definition]:
        variables, namespaces = self._scopes[-1].variables, self._list_namespaces(name)
        definitions, fields = [], list[str]()
        for token in dict.fromkeys(tokens):
            parts = token.split(".")
            fields += parts[1:]
            if parts[0] in variables:
                definitions.append(variables[parts[0]])
                continue
            for count in range(len(parts), 0, -1):
                if full_name := self._resolve_name(".".join(parts[:count]), namespaces):
                    definitions.append(self._definitions[full_name])
                    break
        if fields := [field for field in fields if field in self._members]:
            indirect = (name for definition in definitions for name in definition.type_names)
            owners = dict.fromkeys([*_list_type_names(tokens), *indirect, *_CORE_TYPES])
            for members in map(self._members.__getitem__, fields):
                definitions += [members[owner] for owner in owners if owner in members]
        return definitions

    def _find_notations(self, tokens: Sequence[str]) -> Iterator[str]:
        for index, token in enumerate(tokens):
            for length, hashes in self._notations.get(token, {}).items():
                if notation_hash := hashes.get(tuple(tokens[index : index + length])):
                    yield notation_hash

    def _hash_term(self, name: str, tokens: Sequence[str]) -> str:
        dependencies: list[str] = []
        if self._definitions or self._scopes[-1].variables:
            dependencies += (definition.hash for definition in self._find_definitions(name, tokens))
        if self._notations:
            dependencies += self._find_notations(tokens)
        return compute_digest(" ".join(tokens), *dict.fromkeys(dependencies))
