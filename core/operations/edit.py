"""Manual edits: an agent is copied to a directory, tried at each save, and archived as a child."""

import asyncio
import os
import shlex
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import watchfiles

from ...sessions.activity import Evaluation
from ...sessions.directories import EDITS_DIRECTORY
from ...sessions.manual_edits import RESULTS_FILE, contains_files, remove_files
from ...sessions.records import Attempt, Draft, Member
from ...sessions.session import Session
from ...trusted_lean.toolchain import Notify
from .. import branches
from ..agents.attempt import create_smoke_task, get_smoke_failure
from ..agents.solve_handler import StepObserver
from ..agents.workspace import Workspace, WorkspaceError, diff_files
from ..drafters.drafter import Proposal
from ..engine.components import build_branch_components
from ..engine.services import SessionServices
from ..engine.verifier_history import record_verifier
from ..errors import InputError
from ..tasks import held_out, stored
from ..tasks.task import Task
from .interactive import Target, open_local_services
from .run import run_with_services

_DRAFTER_NAME = "hand"
_WATCH_STEP_MILLISECONDS = 30


@dataclass(frozen=True)
class Trial:
    """The result of running the edited files on one task."""

    diff: str
    smoke_failure: str = ""
    """Why the files fail the smoke test, or are not an agent."""
    attempt: Attempt | None = None
    is_held_out: bool = False

    def format_summary(self, task: Task) -> str:
        attempt = self.attempt
        if attempt is None:
            return f"Smoke test failed: {self.smoke_failure}"
        lines = ["Smoke test passed."]
        if self.is_held_out:
            lines.append(held_out.NOTICE)
        lines.append(f"{task.name}: {attempt.outcome} ({attempt.heartbeats:,} heartbeats)")
        lines.append(attempt.proof if attempt.solved else attempt.message)
        return "\n".join(lines)


class EditReport(msgspec.Struct, frozen=True, omit_defaults=True):
    parent: str
    diff: str
    result: str
    """The summary of the last trial."""
    child: str | None
    remaining_copy: str | None = msgspec.field(name="copy")
    """The directory of the edited files, if it still exists."""
    solved: int | None = None
    total: int | None = None


class ManualEdit:
    def __init__(
        self,
        services: SessionServices,
        branch: str,
        parent: Workspace,
        task_id: str | None,
        directory: Path | None = None,
    ) -> None:
        """Without `task_id`, trials use the first benchmark task that `parent` fails.

        Without a `directory` of edited files, a copy of `parent` is created. Raises `InputError`
        if `parent` is not in the branch's archive.
        """
        session = services.session
        if not session.find_last(Member, branch=branch, agent=parent.id):
            raise InputError(f"{parent.id} is not in the archive of {branch}. Choose one that is.")
        components = build_branch_components(services, branch)
        self._session = session
        self._recorder = services.recorder
        self._runner = services.runner
        self._branch = components.state
        self._models = components.models
        self._evaluator = components.evaluator
        self._scorer = components.scorer
        self._drafts = components.drafts
        self.parent = parent
        self.task = self._branch.archive.tasks[task_id] if task_id else self._find_failed_task()

        session.enable_writes()
        edits_directory = session.directory.resolve() / EDITS_DIRECTORY
        copy_prefix = f"{parent.id}-"
        if directory is None:
            edits_directory.mkdir(exist_ok=True)
            directory = Path(tempfile.mkdtemp(prefix=copy_prefix, dir=edits_directory))
            parent.write_directory(directory)
        self.directory = directory.resolve()
        is_in_session = self.directory.parent == edits_directory.resolve()
        self._owns_directory = is_in_session and self.directory.name.startswith(copy_prefix)
        """False for a directory of the user's, which is only read."""

    @property
    def recovery_message(self) -> str:
        """Names the copy, and the command that archives it as a child."""
        arguments = ["leanevo", "edit", str(self._session.directory), self.parent.id]
        arguments += ["--from", str(self.directory), "--branch", self._branch.name]
        command = shlex.join(arguments)
        return f"The copy stays in {self.directory}. To keep it as a child, run: {command}"

    def select_task(self, task_id: str) -> None:
        self.task = stored.load_stored_tasks(self._session, id=task_id)[task_id]

    def get_progress(self) -> list[Evaluation]:
        return self._evaluator.get_progress()

    def has_changes(self) -> bool:
        try:
            return Workspace.read_directory(self.directory).id != self.parent.id
        except WorkspaceError, OSError:
            return True

    async def open_editor(self) -> None:
        """Run the user's editor on the agent's main file, and wait for it to exit."""
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        file_name = "tactics.py" if "tactics.py" in self.parent.files else "agent.py"
        try:
            process = await asyncio.create_subprocess_exec(
                *shlex.split(editor), self.directory / file_name, cwd=self.directory
            )
        except (OSError, ValueError) as error:
            raise InputError(f"The editor {editor!r} does not start. Set $EDITOR.") from error
        await process.wait()

    async def watch_saves(self, stop_event: asyncio.Event | None = None) -> AsyncIterator[None]:
        """Yield after each save. It watches the directory, since editors save by renaming."""

        def is_visible_file(_change: object, path: str) -> bool:
            return not Path(path).name.startswith(".")

        async for _ in watchfiles.awatch(
            self.directory,
            watch_filter=is_visible_file,
            step=_WATCH_STEP_MILLISECONDS,
            stop_event=stop_event,
        ):
            yield

    async def run_trial(self) -> Trial:
        """Run the edited files on `task`. Only model calls and the held-out count are stored."""
        trial = await self._run_edited_agent()
        if self._owns_directory and self.directory.is_dir():
            text = f"{trial.format_summary(self.task)}\n\n{trial.diff}\n"
            (self.directory / RESULTS_FILE).write_text(text, "utf-8")
        return trial

    async def archive_child(self) -> Member:
        """Evaluate the copy on the benchmark and archive it, so that it can be a parent.

        Raises `InputError` if the copy is not a valid draft.
        """
        session = self._session
        branch_name = self._branch.name
        await record_verifier(session, self._recorder, self._runner.verifier)
        child = await self._validate_copy()
        await self._recorder.commit_records(child.agent_record)
        scored = await self._scorer.score_agent(child, self.parent.id, drafter=_DRAFTER_NAME)
        generation = branches.get_last_started_generation(session, branch_name, session.has_engine)
        draft = Draft(
            branch=branch_name,
            stream=f"{generation}/hand/{child.id}",
            generation=generation,
            parent=self.parent.id,
            child=child.id,
            drafter=_DRAFTER_NAME,
            intent="Edited by hand",
        )
        member = msgspec.structs.replace(scored.member, generation=generation)
        await self._recorder.commit_records(draft, member)
        # A save during the evaluation is not in the child, so then the copy stays.
        if self._owns_directory and contains_files(self.directory, child.files):
            remove_files(self.directory, child.files)
        return member

    def discard_copy(self) -> None:
        """Remove the parent's files from the copy. Files that the user added stay."""
        if self._owns_directory:
            remove_files(self.directory, self.parent.files)

    def _find_failed_task(self) -> Task:
        """Return the first benchmark task that the parent fails, or else the first of all."""
        solves = self._session.list_records(Attempt, agent=self.parent.id, outcome="solved")
        solved_ids = {attempt.task for attempt in solves}
        tasks = self._branch.benchmark_tasks
        return next((task for task in tasks if task.id not in solved_ids), tasks[0])

    async def _run_edited_agent(self) -> Trial:
        try:
            agent = Workspace.read_directory(self.directory)
        except (WorkspaceError, OSError) as error:
            return Trial(diff="", smoke_failure=str(error))
        diff = diff_files(self.parent.files, agent.files)
        config = self._branch.attempt_config
        await self._models.require_solver_caps(config.settings)
        ask_model = self._models.create_solver_caller(config, "editing")
        smoke_attempt = await self._runner.run_attempt(
            agent, create_smoke_task(self.task), config, ask_model, StepObserver(), smoke=True
        )
        if failure := get_smoke_failure(smoke_attempt):
            return Trial(diff, failure)
        task = self.task
        is_held_out = held_out.record_evaluation(self._session, self._branch.name, agent.id, [task])
        attempt = await self._runner.run_attempt(agent, task, config, ask_model, StepObserver())
        return Trial(diff, attempt=attempt, is_held_out=is_held_out)

    async def _validate_copy(self) -> Workspace:
        try:
            files = Workspace.read_directory(self.directory).files
        except WorkspaceError as error:
            raise InputError(f"{error} {self.recovery_message}") from error
        root_id = branches.get_branch(self._session, self._branch.name).root
        known_ids = self._drafts.list_known_agent_ids() | {root_id}
        validated = await self._drafts.validate_draft(self.parent, Proposal(files, ""), known_ids)
        if validated.refusal or not validated.child:
            raise InputError(
                f"It cannot be kept ({validated.refusal}): {validated.detail} "
                f"{self.recovery_message}"
            )
        return validated.child


@asynccontextmanager
async def open_manual_edit(
    session_directory: Path, branch: str, sandbox: bool, parent: Workspace, task_id: str | None
) -> AsyncIterator[ManualEdit]:
    """Yield an edit with its own Lean worker, for use inside a running event loop."""
    async with open_local_services(session_directory, branch, sandbox) as services:
        yield ManualEdit(services, branch, parent, task_id)


async def _report_trials_while_editing(edit: ManualEdit, notify: Notify) -> None:
    editor_exited = asyncio.Event()

    async def report_saves() -> None:
        async for _ in edit.watch_saves(editor_exited):
            trial = await edit.run_trial()
            notify(trial.format_summary(edit.task))

    reporter = asyncio.create_task(report_saves())
    try:
        await edit.open_editor()
    finally:
        editor_exited.set()
        await reporter


def edit_agent(
    session: Session, target: Target, source_directory: Path | None, discard: bool, notify: Notify
) -> EditReport:
    """Open the editor on a copy, try the result, and archive it as a child unless `discard`.

    With `source_directory`, the edited files are read from there and no editor is opened.
    """
    uses_editor = source_directory is None

    async def run_edit(services: SessionServices) -> EditReport:
        edit = ManualEdit(services, target.branch, target.agent, target.task_id, source_directory)
        if uses_editor:
            await _report_trials_while_editing(edit, notify)
        trial = await edit.run_trial()
        # An unchanged copy stays, since a non-blocking editor may still have it open.
        has_changes = edit.has_changes()
        member = None
        if has_changes and not discard:
            member = await edit.archive_child()
        elif has_changes and uses_editor:
            edit.discard_copy()
        copy_exists = edit.directory.exists()
        if copy_exists and uses_editor:
            notify(
                f"Some files stay in {edit.directory}." if has_changes else edit.recovery_message
            )
        return EditReport(
            parent=target.agent.id,
            diff=trial.diff,
            result=trial.format_summary(edit.task),
            child=member.agent if member else None,
            remaining_copy=str(edit.directory) if copy_exists else None,
            solved=member.solved if member else None,
            total=member.total if member else None,
        )

    return run_with_services(session, target.settings, notify, run_edit)
