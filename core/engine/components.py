"""Builds the collaborators of one branch from the session's services."""

from dataclasses import dataclass

from ..evaluation.archiving import Archiver
from ..evaluation.branch_state import BranchState
from ..evaluation.evaluator import Evaluator
from ..evaluation.model_access import ModelAccess
from ..evaluation.scoring import BenchmarkScorer
from ..search.drafting import DraftRunner
from ..search.registry import STRATEGIES
from ..search.strategy import StrategyContext
from ..training.schedule import Trainer
from .generation import GenerationRunner
from .services import SessionServices


@dataclass(frozen=True)
class BranchComponents:
    """The engine and the operations take from it the parts that they use."""

    state: BranchState
    models: ModelAccess
    evaluator: Evaluator
    scorer: BenchmarkScorer
    archiver: Archiver
    drafts: DraftRunner
    strategy_context: StrategyContext
    trainer: Trainer
    generations: GenerationRunner


def build_branch_components(services: SessionServices, branch: str) -> BranchComponents:
    session = services.session
    recorder = services.recorder
    state = BranchState(session, branch)
    models = services.create_model_access(branch)
    charges = services.create_charge_log(branch)
    evaluator = services.create_evaluator(branch, state.settings, is_metered=True)
    scorer = BenchmarkScorer(state, evaluator)
    archiver = Archiver(session, recorder, services.verifier.fingerprint, state, charges)
    drafts = DraftRunner(
        session, services.verifier, services.runner.launcher, models, state, evaluator
    )
    context = StrategyContext(
        state, evaluator, charges, drafts, scorer, archiver, session, recorder
    )
    strategy = STRATEGIES[state.settings.search](context)
    trainer = Trainer(session, recorder, scorer, context)
    generations = GenerationRunner(
        session, recorder, state, evaluator, scorer, archiver, strategy, trainer
    )
    return BranchComponents(
        state, models, evaluator, scorer, archiver, drafts, context, trainer, generations
    )
