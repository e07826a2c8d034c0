"""Drives the workbench with real key presses, against a real engine."""

import asyncio
import shutil
import sys
from collections import Counter
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace
from support import create_completion, run_command, run_json_command, wait_until_async

from leanevo.core.reports.error_log import ErrorCounter, ErrorFilter, get_newest_row, list_errors
from leanevo.core.reports.status import get_status
from leanevo.sessions.directories import get_sessions_directory, has_engine
from leanevo.sessions.records import Attempt, Event, Member, Step, TaskRecord
from leanevo.sessions.session import Session
from leanevo.tui.workbench.app import Workbench

EXPECTED_TEXTS_BY_KEY = {
    "2": ["Really better?", "Gained"],
    "3": ["prove", "Appeared in"],
    "4": ["Search 3.2 (speculative)", "ACCEPT", "drafts left", "Earlier"],
    "5": ["no_progress", " on form"],
    "6": ["Mastery of", "all solved it", "■"],
    "7": ["Sessions in"],
    "question_mark": ["To fork"],
}


class WorkbenchDriver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def screen_text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def wait_for_text(self, *texts):
        try:
            await wait_until_async(lambda: all(text in self.screen_text for text in texts), 60)
        except TimeoutError:
            pytest.fail(f"{texts} did not appear on:\n{self.screen_text}")

    async def press_keys(self, *keys):
        await self.pilot.press(*keys)

    async def type_text(self, text):
        await self.press_keys(*("space" if character == " " else character for character in text))

    async def submit_text(self, text):
        await self.type_text(text)
        await self.press_keys("enter")

    async def run_palette_command(self, query, expected_title):
        await self.press_keys("ctrl+p")
        await self.type_text(query)
        await self.wait_for_text(expected_title)
        await asyncio.sleep(0.6)  # The palette reorders its matches in batches.
        await self.press_keys("enter")


@asynccontextmanager
async def open_workbench(session_directory, size=(120, 40)):
    async with Workbench(session_directory).run_test(size=size, notifications=True) as pilot:
        driver = WorkbenchDriver(pilot)
        await driver.wait_for_text("Overview", "Spent")
        yield driver


def read_status(session_directory, branch="main"):
    with Session(session_directory) as session:
        return get_status(session, branch)


@pytest.mark.parametrize(
    ("size", "theme"), [((80, 24), "textual-light"), ((200, 50), "textual-dark"), ((100, 30), None)]
)
async def test_every_view_shows_a_finished_session(finished_session, size, theme, monkeypatch):
    if not theme:
        monkeypatch.setenv("NO_COLOR", "1")
    champion = read_status(finished_session).champion
    async with open_workbench(finished_session, size) as ui:
        ui.app.theme = theme or ui.app.theme
        await ui.wait_for_text(champion, "finished", "Difficulty", "+++ b/", "Lean errors", "▲")
        for key, expected_texts in EXPECTED_TEXTS_BY_KEY.items():
            await ui.press_keys(key)
            await ui.wait_for_text(*expected_texts)


async def test_lineage_compares_any_two_agents_by_keys_and_mouse(finished_session):
    root_id = read_status(finished_session).agents[0].id
    async with open_workbench(finished_session) as ui:
        selection = ui.app.selection
        await ui.pilot.click("Header", offset=(15, 1))
        await ui.wait_for_text("♛ best")
        await ui.press_keys("end")
        while selection.node_key != selection.agent_id:  # Skip rejected drafts.
            await ui.press_keys("up")
        await ui.press_keys("m")
        marked_id = selection.agent_id
        await ui.press_keys("home", "down")
        await ui.pilot.click("LineageView #tree", offset=(5, 1))
        await ui.wait_for_text("The root of this branch", f"Diff against {marked_id}")
        assert selection.agent_id == root_id
        await ui.pilot.click("Footer", offset=(3, 0))
        await ui.wait_for_text("def solve(task, runtime)")


async def test_new_lean_errors_appear_and_are_shown_literally(session_copy):
    tactic, message = "simp [foo] at x", "[/x] ∀ε \x1b[31mred [bold]"
    async with open_workbench(session_copy, (160, 40)) as ui:
        await ui.press_keys("5", "slash")
        await ui.type_text("FOO")
        await ui.wait_for_text("Nothing matches")
        with Session(session_copy) as session:
            step = session.find_last(Step, call="run")
            session.append_records(
                replace(step, number=9999, sent=tactic, error="other", answer=message)
            )
        await ui.wait_for_text(tactic, "[/x] ∀ε ␛[31mred [bold]")
        await ui.type_text(" task:zzz")
        await ui.wait_for_text("Nothing matches")


def test_error_counts_match_the_listed_errors_and_exclude_held_out_tasks(session_copy):
    with Session(session_copy) as session:
        counter = ErrorCounter(session)
        errors = list_errors(session, ErrorFilter(), 0, get_newest_row(session), limit=10**9)
        expected = Counter(error.kind for error in errors)
        assert expected and dict(counter.count_by_kind()) == expected

        attempt = session.find_last(Attempt)
        step = replace(session.find_last(Step), agent=attempt.agent, terms=attempt.terms)
        task_id = session.find_last(TaskRecord, split="held-out").id
        session.append_records(
            replace(attempt, task=task_id),
            replace(step, task=task_id, number=0, error=errors[0].kind),
            replace(step, task=task_id, number=1, error="only_held_out"),
        )
        assert dict(counter.count_by_kind()) == expected
        assert dict(ErrorCounter(session).count_by_kind()) == expected

        session.append_records(Event("main", "retraction"), replace(step, number=9999, error="new"))
        assert dict(counter.count_by_kind()) == {**expected, "new": 1}


async def test_budget_pause_advance_stop_and_quit(session_copy):
    async with open_workbench(session_copy) as ui:
        await ui.press_keys("dollar_sign", "x", "enter")
        await ui.wait_for_text("Setting generations should")
        await ui.press_keys("backspace", "5", "0", "0", "enter")
        await ui.wait_for_text("▶ running", "/500")
        await ui.press_keys("space")
        await ui.wait_for_text("‖ paused")
        generation_count = len(ui.app.snapshot.generations)
        await ui.press_keys("n")
        await wait_until_async(lambda: len(ui.app.snapshot.generations) > generation_count)
        await ui.wait_for_text("‖ paused")
        await ui.press_keys("q")
        await ui.wait_for_text("Leave it running")
        await ui.press_keys("l")
    assert has_engine(session_copy)
    async with open_workbench(session_copy) as ui:
        await ui.press_keys("space")
        await ui.wait_for_text("▶ running")
        await ui.press_keys("x")
        await ui.wait_for_text("■ stopped")
    await wait_until_async(lambda: not has_engine(session_copy))


async def test_fork_from_the_palette(session_copy):
    original_agents = read_status(session_copy).agents
    async with open_workbench(session_copy) as ui:
        await ui.press_keys("2", "home", "down")
        agent_id = ui.app.selection.agent_id
        await ui.run_palette_command("fork", "Fork from the selected agent")
        await ui.wait_for_text(f"Fork a new branch from {agent_id}")
        await ui.type_text("idea")
        await ui.press_keys("tab", "1", "tab", "tab", "tab", "tab", "tab")
        await ui.submit_text("kappa = 0")
        await ui.wait_for_text("copy/idea", "✓ finished")
        await ui.press_keys("1")
        await ui.wait_for_text("Branches after")
        await ui.press_keys("b")
        await ui.wait_for_text("copy/main")
    fork = run_json_command("status", session_copy, "--branch", "idea")
    assert fork["agents"][0]["id"] == agent_id
    assert (fork["generation"], fork["benchmark_version"]) == (1, 0)
    assert read_status(session_copy).agents == original_agents


async def test_stepping_through_a_recorded_attempt_then_changing_it(session_copy):
    with Session(session_copy) as session:
        original_attempts = session.list_records(Attempt)
    async with open_workbench(session_copy, (80, 24)) as ui:
        await ui.press_keys("2", "home", "s")
        await ui.submit_text("rejected form2")
        await ui.wait_for_text(
            "recorded", '▶    return goal.close("simp"', "^^^^ no_progress", "⊢ a < b", "Continue"
        )
        await ui.press_keys("right")
        await ui.wait_for_text("Not solved", "Proof context")
        await ui.press_keys("left", "t")
        await ui.submit_text("apply Nat.lt_of_le_of_lt _ h")
        await ui.wait_for_text("Your tactic", "Goal 1 left")
        await ui.press_keys("e")
        await ui.submit_text("omega")
        await ui.wait_for_text("live, not scored", "✎ omega")
        await ui.press_keys("c")
        await ui.wait_for_text("The judge says: solved", "✓ root")
        await ui.press_keys("l")
        await ui.wait_for_text("… →", "✗ simp")
        await ui.press_keys("n")
        await ui.wait_for_text("Not solved")
        await ui.press_keys("escape")
        await ui.wait_for_text("♛ best")
        await ui.press_keys("5", "enter")
        await ui.wait_for_text("recorded", "^")
    with Session(session_copy) as session:
        assert session.list_records(Attempt) == original_attempts


async def test_a_model_reply_can_be_changed_in_the_stepper(small_flags, server, tmp_path):
    server.set_responses(create_completion("by rfl"))
    session_directory = tmp_path / "session"
    flags = ["--model", "local", "--api-base", server.address, "--generations", 0]
    await asyncio.to_thread(run_command, "run", session_directory, *small_flags, *flags)
    request_count = len(server.requests)
    async with open_workbench(session_directory) as ui:
        await ui.press_keys("s")
        await ui.submit_text("rejected form2")
        await ui.wait_for_text("Read the context")
        await ui.press_keys("right")
        await ui.wait_for_text("by rfl", "Prove this theorem", "70 tokens")
        await ui.press_keys("e")
        await ui.submit_text("omega")
        await ui.wait_for_text("✎ ask the model")
        await ui.press_keys("c")
        await ui.wait_for_text("The judge says: solved")
    assert len(server.requests) == request_count


async def test_each_save_is_tested_and_the_edit_is_archived_as_a_child(session_copy, monkeypatch):
    monkeypatch.setenv("EDITOR", f"{sys.executable} -c pass")
    async with open_workbench(session_copy) as ui:
        await ui.press_keys("2", "home", "e")
        await ui.wait_for_text("Smoke test passed", "rejected", "Nothing has changed")
        [tactics_path] = session_copy.glob("hand-edits/*/tactics.py")
        source = tactics_path.read_text()
        tactics_path.write_text(source + "oops(\n")
        await ui.wait_for_text("Smoke test failed: SyntaxError")
        temporary_path = tactics_path.with_name(".new")
        temporary_path.write_text(source.replace('"simp"', '"grind"'))
        temporary_path.replace(tactics_path)
        await ui.wait_for_text(": solved", '+    return goal.close("grind"')
        await ui.press_keys("k")
        await ui.wait_for_text("Edited by hand", "✎")
    with Session(session_copy) as session:
        assert session.find_last(Member).drafter == "hand"
    assert not tactics_path.exists()


async def test_sessions_are_started_opened_and_deleted(session_copy, small_flags):
    old_directory = shutil.copytree(session_copy, get_sessions_directory() / "a-old")
    async with open_workbench(session_copy) as ui:
        await ui.press_keys("7", "home", "d")
        await ui.wait_for_text("Delete a-old")
        await ui.press_keys("y")
        await wait_until_async(lambda: not old_directory.exists())
        await ui.press_keys("a")
        await ui.type_text("fresh")
        await ui.press_keys("tab", "0", "tab")
        ui.app.screen.query_one("#tasks").value = str(small_flags[1].with_name("tasks.jsonl"))
        await ui.press_keys("enter")
        await ui.wait_for_text("fresh/main", "✓ finished")
        await ui.app.open_session(session_copy)
        await ui.press_keys("7", "home", "enter")
        await ui.wait_for_text("fresh/main")
    await wait_until_async(lambda: not has_engine(get_sessions_directory() / "fresh"))
    with Session(get_sessions_directory() / "fresh") as session:
        session.delete_files()
