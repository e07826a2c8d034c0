"""The split labels that rows carry, and that the names of files and directories give."""

import re
from pathlib import PurePath

from .task import Split

LABELS: dict[str, Split | None] = {
    "": None,
    "valid": None,
    "val": None,
    "dev": None,
    "train": "train",
    "validation": "validation",
    "test": "held-out",
    "held-out": "held-out",
}
"""The split that each label fixes. For None, `splits.assign_splits` decides."""
_LABEL_OF_WORD = {label: label for label in LABELS} | {
    "training": "train",
    "testing": "test",
    "tests": "test",
    "heldout": "held-out",
    "holdout": "held-out",
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_COLLECTION_SUFFIX = re.compile(r"(?:(?<=test)|(?<=train)|(?<=val)|(?<=dev))(?:set|split)\b")
_COLLECTION_WORDS = frozenset({"set", "split", "data", "tasks", "problems"})


def _split_words(name: str) -> list[str]:
    text = " ".join(_WORD.findall(name)).lower()
    text = re.sub(r"\b(held|hold) out\b", r"\1out", text)
    return _COLLECTION_SUFFIX.sub("", text).split()


def _find_label(words: list[str]) -> str:
    """Empty unless `words` name exactly one split."""
    labels = [_LABEL_OF_WORD[word] for word in words if word in _LABEL_OF_WORD]
    named_splits = {LABELS[label] or "validation" for label in labels}
    return labels[0] if len(named_splits) == 1 else ""


def get_directory_label(name: str) -> str:
    """Only the last word counts: `mini_test` and `test_set` are splits, `test_project` is not."""
    words = [word for word in _split_words(name) if word not in _COLLECTION_WORDS]
    return _find_label(words) if _find_label(words[-1:]) else ""


def get_path_label(path: PurePath) -> str:
    """The label of a file's unlabelled rows. `path` starts at the name that the user gave.

    The innermost name decides. A Lean file is often named for its theorem, so a split word in a
    longer name, as in `Test/valid_parentheses.lean`, yields to a directory's label.
    """
    directory_labels = map(get_directory_label, reversed(path.parent.parts))
    directory_label = next(filter(None, directory_labels), "")
    words = _split_words(path.stem)
    if path.suffix.lower() == ".lean" and len(words) > 1:
        return directory_label or _find_label(words)
    return _find_label(words) or directory_label
