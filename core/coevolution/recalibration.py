"""Keeps scores comparable when the benchmark changes."""


def recalibrate_coefficient(
    coefficient: float, old_rate: float, new_rate: float, epsilon: float
) -> float:
    """Return c·r_old / max(r_new, ε), from the champion's scores on the two benchmarks."""
    return coefficient * old_rate / max(new_rate, epsilon)
