"""Lists every span of a context that could be a theorem's statement, for redaction.

The engine calls this without Lean, and a missed theorem would leak. So it does not decide where a
statement ends: it yields one candidate for each possible end. Task sources use Lean's parser.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from ..lean_syntax import mask_comments
from ..tasks.statements import THEOREM_KEYWORDS, format_theorem

CLAIMS = THEOREM_KEYWORDS
_KEYWORD = re.compile(rf"(?<![\w.'])(?:{'|'.join(THEOREM_KEYWORDS)})(?![\w.'])")
_POSSIBLE_END = re.compile(r":=|(?<![\w.'])where(?![\w.'])|(?<=\s)\|(?=\s.*=>)")
_STUB = re.compile(r":=\s*(?:by\s+)?(?:sorry|admit)[ \t]*(?:\n\s*?\n|\n(?=\S)|\s*\Z)")
_MAX_CANDIDATES = 64
"""For one keyword. It keeps the time linear in the length of a proof."""


@dataclass(frozen=True)
class Declaration:
    keyword: str
    start: int
    signature: str
    has_sorry: bool
    """The whole proof is a `sorry`, so it reveals nothing."""


def find_declarations(text: str) -> Iterator[Declaration]:
    masked = mask_comments(text)
    keywords = list(_KEYWORD.finditer(masked))
    boundaries = [keyword.start() for keyword in keywords] + [len(text)]
    for keyword, (start, limit) in zip(keywords, pairwise(boundaries), strict=True):
        for end in islice(_POSSIBLE_END.finditer(masked, start, limit), _MAX_CANDIDATES):
            is_stub = _STUB.match(masked, end.start(), limit) is not None
            yield Declaration(keyword[0], start, text[keyword.end() : end.start()], is_stub)


def as_theorem(declaration: Declaration, default_name: str) -> str:
    return format_theorem(declaration.keyword, declaration.signature, default_name)
