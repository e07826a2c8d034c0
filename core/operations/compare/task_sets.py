"""Checks that the runs of an experiment store the same tasks in the same splits."""

from collections.abc import Hashable

from ....sessions.records import TaskRecord
from ....sessions.session import Session
from ... import branches
from ...errors import InputError
from ...tasks.task import SPLITS


class TaskSets:
    def __init__(self) -> None:
        self._first_runs: dict[Hashable, tuple[str, list[str]]] = {}

    @property
    def held_out_ids(self) -> list[str]:
        """In the order of the first run, which aligns the outcomes of all runs."""
        return self._first_runs["held-out"][1]

    def add_run(self, session: Session) -> None:
        """Raises InputError if a split of `session` differs from that of an earlier run.

        Train splits are compared only between runs whose settings select the same train tasks.
        """
        settings = branches.get_settings(session, branches.MAIN_BRANCH)
        sample = (settings.pool_size, settings.seed) if settings.pool_size else None
        train_key = (sample, settings.preset, tuple(settings.exclude))
        for split in reversed(SPLITS):
            task_ids = [record.id for record in session.list_records(TaskRecord, split=split)]
            key = train_key if split == "train" else split
            first_name, expected_ids = self._first_runs.setdefault(key, (session.name, task_ids))
            if difference := set(task_ids) ^ set(expected_ids):
                raise InputError(
                    f"Runs {first_name} and {session.name} have different task sets: "
                    f"{len(difference)} {split} tasks are in only one of them. Restore the files "
                    "of --tasks, or start a new experiment."
                )
