"""Runs the searches of one training round, and turns them into training data."""

from dataclasses import dataclass, field

from ..coevolution.archive import ScoredAgent
from ..drafters.chooser import Choice
from ..improver.objectives import FloatArray, compute_net_return
from ..improver.weights import Improver
from ..search.search import Search, SearchContext, build_initial_state
from ..search.state import SearchState
from ..search.vats import Planner, PlanningStep, execute_plan


@dataclass(frozen=True)
class Episode:
    """One finished search."""

    steps: list[PlanningStep]
    choices: list[tuple[int | None, list[Choice]]]
    """As `Search.choices`."""
    final_state: SearchState

    def list_useful_choices(self) -> list[Choice]:
        """Return the drafter's choices that led to solving a task that the root fails.

        A synthesis choice counts if its tool is in such a proof. A model's choices all count if
        its version, or a descendant, has such a proof.
        """
        state = self.final_state
        root_records = state.versions[0].records
        tools_by_ancestor: dict[int, set[str]] = {}
        for version_index, version in enumerate(state.versions):
            for task_index, attempt in version.records.items():
                if not attempt.solved or root_records[task_index].solved:
                    continue
                proof_tools = {name for name, use in attempt.tools.items() if use.in_proof}
                for ancestor_index in state.iter_ancestry(version_index):
                    tools_by_ancestor.setdefault(ancestor_index, set()).update(proof_tools)
        useful: list[Choice] = []
        for drafted_index, choices in self.choices:
            if drafted_index is None or drafted_index not in tools_by_ancestor:
                continue
            is_model_draft = state.versions[drafted_index].drafter == "model"
            tools = tools_by_ancestor[drafted_index]
            useful.extend(
                choice for choice in choices if is_model_draft or choice.tool_name in tools
            )
        return useful


@dataclass
class Experience:
    prices: tuple[float, float]
    """λ and μ: the settings `cost_weight` and `time_weight`."""
    episodes: list[Episode] = field(default_factory=list)
    pairs: list[tuple[FloatArray, float]] = field(default_factory=list)
    """For two plans from one state, the differences of their features and of their returns."""
    cost: int = 0

    def compute_suffix_return(self, start: SearchState, end: SearchState) -> float:
        """Return the gain after `start`, net of the costs after `start`."""
        cost = (end.ledger.spent - start.ledger.spent) / end.evaluation_cost
        elapsed = (end.ledger.elapsed - start.ledger.elapsed) / end.evaluation_cost
        return compute_net_return(end.gain - start.gain, cost, elapsed, self.prices)

    @property
    def returns(self) -> list[float]:
        """Each episode's gain, net of all its costs including the first menu's."""
        returns = []
        for episode in self.episodes:
            state = episode.final_state
            cost = state.ledger.spent / state.evaluation_cost
            elapsed = state.ledger.elapsed / state.evaluation_cost
            returns.append(compute_net_return(state.gain, cost, elapsed, self.prices))
        return returns

    @property
    def suffixes(self) -> list[tuple[FloatArray, float]]:
        """For each planning step, the chosen plan's features and the return from there on."""
        samples = []
        for episode in self.episodes:
            for step in episode.steps:
                suffix_return = self.compute_suffix_return(step.state, episode.final_state)
                samples.append((step.features[step.taken_index], suffix_return))
        return samples


async def collect_experience(
    context: SearchContext, root: ScoredAgent, improver: Improver, name: str, pair_count: int
) -> Experience:
    """Run `settings.group` independent searches from `root`, all charged to the branch.

    Then `pair_count` of their saved states are each continued from two different plans.
    """
    branch = context.branch
    settings = branch.settings
    experience = Experience((settings.cost_weight, settings.time_weight))
    branching_steps: list[PlanningStep] = []
    for episode_index in range(settings.group):
        search_name = f"{name}/{episode_index}"
        state = build_initial_state(branch, root)
        search = Search(context, search_name, search_name, improver, state)
        planner = Planner(branch.create_random_stream(f"{search_name}/plans"))
        steps = await planner.run_search(search)
        experience.episodes.append(Episode(steps, search.choices, search.state))
        experience.cost += search.state.ledger.spent
        branching_steps.extend(step for step in steps if len(step.menu) > 2)

    random = branch.create_random_stream(f"{name}/pairs")
    sampled_steps = random.sample(branching_steps, min(pair_count, len(branching_steps)))
    for pair_index, step in enumerate(sampled_steps):
        other_index = random.choice([i for i in range(len(step.menu)) if i != step.taken_index])
        stream = f"{name}/pair {pair_index}"
        returns = []
        for plan_index in (step.taken_index, other_index):
            search = Search(context, f"{stream}/{plan_index}", stream, improver, step.state)
            if await execute_plan(search, step.menu[plan_index]):
                await Planner().run_search(search)
            returns.append(experience.compute_suffix_return(step.state, search.state))
            experience.cost += search.state.ledger.spent - step.state.ledger.spent
        feature_difference = step.features[step.taken_index] - step.features[other_index]
        experience.pairs.append((feature_difference, returns[0] - returns[1]))
    return experience
