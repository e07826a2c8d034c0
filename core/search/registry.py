"""The search strategies, by the name that the `search` setting gives them.

To add one, add its factory to `STRATEGIES`, and allow its name in `Settings`. Either implement
`SearchStrategy`, or write a `SearchAlgorithm` that spends one search's budget and wrap it in
`BudgetedStrategy`.
"""

from collections.abc import Callable
from functools import partial

from . import baselines
from .recorded import BudgetedStrategy
from .sequential import SequentialStrategy
from .strategy import SearchStrategy, StrategyContext
from .vats import Planner

STRATEGIES: dict[str, Callable[[StrategyContext], SearchStrategy]] = {
    "speculative": partial(BudgetedStrategy, algorithm=Planner().run_search),
    "sequential": SequentialStrategy,
    "early-stop": partial(BudgetedStrategy, algorithm=baselines.run_early_stop),
    "thompson": partial(BudgetedStrategy, algorithm=baselines.run_thompson),
}
