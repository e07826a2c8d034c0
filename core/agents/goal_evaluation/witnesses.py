"""Terms that may prove an existential goal."""

from itertools import islice

from .enumeration import ValueTable, enumerate_terms
from .interpreter import TRUE, Environment
from .model import GoalModel
from .terms import Term

_ROW_COUNT = 16
_MAX_TERM_COUNT = 1500
_MAX_TERM_SIZE = 7
_MAX_LITERAL = 1000


def list_witnesses(model: GoalModel, count: int) -> list[str]:
    """Terms that satisfy the existential in every test. If it cannot be tested, the smallest terms
    of its type."""
    if (existential := model.exported.existential) is None:
        return []
    rows = list(islice(model.iterate_valid_assignments(10 * _ROW_COUNT), _ROW_COUNT))
    body = model.compile_code(existential.body.code)
    suite = ValueTable(model, len(rows) or _ROW_COUNT)
    if rows:
        suite.columns |= zip(model.variables, zip(*rows, strict=True), strict=True)

    def is_witness(column: Environment) -> bool | None:
        """None if the existential's body is undefined."""
        if not rows or None in column:
            return None
        for row, value in zip(rows, column, strict=True):
            if (result := model.interpreter.evaluate_compiled(body, (*row, value))) != TRUE:
                return None if result is None else False
        return True

    verified: list[str] = []
    untested: list[Term] = [item for item in model.variables if item.type == existential.type]
    seen: set[Environment] = set()
    for term in islice(enumerate_terms(suite, model.variables, _MAX_TERM_SIZE), _MAX_TERM_COUNT):
        if term.type != existential.type or (column := suite.compute_column(term)) in seen:
            continue
        seen.add(column)
        if outcome := is_witness(column):
            verified.append(model.format_term(term))
        elif outcome is None and term not in untested:
            untested.append(term)
        elif outcome is False and term in untested:
            untested.remove(term)
        if verified or len(untested) > 4 * count:
            break
    if model.types.entries[existential.type].text == "Nat" and rows:
        literals = (str(n) for n in range(_MAX_LITERAL) if is_witness((n,) * len(rows)))
        verified[:0] = islice(literals, 1)
    return [*verified, *map(model.format_term, untested)][:count]
