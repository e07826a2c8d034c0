"""An improver's weights, and how they are loaded from files and sessions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
lazy import numpy as np

from ...sessions.queries.improver_versions import find_active_version
from ...sessions.records import ImproverRecord
from ...sessions.session import Session
from .. import atomic
from ..errors import InputError
lazy from .objectives import FloatArray

SHIPPED_PATH = Path(__file__).with_name("shipped.json")
FEATURES = (
    "prospect",  # The expected gain from completing the most valuable version.
    "slack",  # The expected solves from the budget that then remains.
    "revealed",  # The expected usable flips that a bundle of checks finds.
    "opened",  # The check surplus of a draft's child, less the best existing one.
    "cost",  # The plan's cost, in full evaluations.
    "time",  # Its makespan, in the same unit.
    "draft",  # For a draft that is no scout: 1, less a share for each unchecked version.
    "edits",  # Half the number of its edits.
    "parent behind",  # Its parent's deficit against the most valuable version.
    "parent unchecked",  # Its parent's mean flip probability.
    "completes",  # The number of versions that a bundle completes.
    "version behind",  # The deficit of the bundle's most valuable version.
    "going on",  # 1 for every plan but ACCEPT.
    "budget left",  # The fraction of the cap that is available.
)
"""The keys of the Scorer's and the Policy's weights in `improver.json`, in vector order."""
SOLVE_RATE_FEATURES = ("prospect", "slack", "revealed", "opened")
"""The features whose sum estimates a plan's gain, in points of solve rate."""
MAX_WEIGHT = 100
_UNTRAINED_SCORER = dict.fromkeys(SOLVE_RATE_FEATURES, 1.0) | {"draft": 0.2}
"""The small weight on `draft` makes a draft preferable to checks of negligible value."""
_UNTRAINED_LOGIT_SCALE = 4.0
"""The untrained Policy's logit for each point of the untrained Scorer's value."""
_MAX_FILE_CHARACTERS = 2**22

Weights = dict[str, Annotated[float, msgspec.Meta(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]]


def build_weight_vector(weights: Mapping[str, float], keys: Sequence[str]) -> FloatArray:
    """Returns the weights of `keys` in order, with 0 for a missing key."""
    return np.array([weights.get(key, 0.0) for key in keys], float)


class Improver(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of `improver.json`. Each weight is a learned offset from the untrained one."""

    format: Literal[1] = 1
    warmed_up: bool = False
    rounds: int = 0
    scorer: Weights = {}
    policy: Weights = {}
    drafter: Weights = {}

    def get_weight_vectors(
        self, cost_weight: float, time_weight: float
    ) -> tuple[FloatArray, FloatArray]:
        """Returns the Scorer's and the Policy's total weights, in the order of `FEATURES`."""
        untrained_weights = _UNTRAINED_SCORER | {"cost": -cost_weight, "time": -time_weight}
        untrained = build_weight_vector(untrained_weights, FEATURES)
        scorer = untrained + build_weight_vector(self.scorer, FEATURES)
        policy = _UNTRAINED_LOGIT_SCALE * untrained + build_weight_vector(self.policy, FEATURES)
        return scorer, policy

    def write_file(self, path: Path) -> None:
        """Raises `FileExistsError` if `path` exists with different contents."""
        data = msgspec.json.format(msgspec.json.encode(self, order="sorted"))
        atomic.create_file(path, data + b"\n")


def load_improver(name: str) -> Improver:
    """Loads `untrained`, `shipped` or the file at the path `name`.

    Raises `InputError` if the file is unreadable or invalid.
    """
    if name == "untrained":
        return Improver()
    path = SHIPPED_PATH if name == "shipped" else Path(name).expanduser()
    try:
        with path.open(encoding="utf-8-sig") as file:
            return msgspec.json.decode(file.read(_MAX_FILE_CHARACTERS), type=Improver)
    except (OSError, UnicodeDecodeError, msgspec.MsgspecError, RecursionError) as error:
        raise InputError(
            f"{path} contains no improver ({error}). Use shipped, untrained, or a file that "
            "`leanevo export` wrote."
        ) from error


def create_improver_record(
    branch: str, version: int, since: int, improver: Improver, **report: object
) -> ImproverRecord:
    """`since` is the first generation that uses `improver`, and `report` describes its training."""
    return ImproverRecord(branch, version, since, msgspec.to_builtins(improver), report)


def decode_improver(record: ImproverRecord) -> Improver:
    return msgspec.convert(record.weights, Improver)


def get_active_improver(session: Session, branch: str, generation: int) -> ImproverRecord:
    """Returns the latest improver of `branch` that applies to `generation`."""
    version = find_active_version(session, branch, generation)
    return session.get_last(ImproverRecord, branch=branch, version=version)
