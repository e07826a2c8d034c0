"""Turns attempts into scores."""

from ...sessions.records import Attempt, Member

_MAX_REWARDED_LEMMAS = 3


def compute_q(member: Member, coefficient: float) -> float:
    """Return the normalised score q = r·c, which selects parents and is displayed.

    r includes the bonus from `lemma_reward`. `coefficient` is c, of the benchmark on which r was
    measured.
    """
    return member.score * coefficient


def compute_credit(attempt: Attempt, lemma_reward: float) -> float:
    """Return 1 for a solve, plus up to `lemma_reward` for the lemmas that its proof uses."""
    if not attempt.solved:
        return 0.0
    lemma_count = min(attempt.lemmas_used, _MAX_REWARDED_LEMMAS)
    return 1 + lemma_reward * lemma_count / _MAX_REWARDED_LEMMAS
