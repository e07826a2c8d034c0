"""Whole sessions against a scripted model server. No score here is a proving result."""

import json
import os
import re
import sqlite3
from contextlib import closing

import pytest
from support import (
    ModelServer,
    create_completion,
    create_error_response,
    run_command,
    run_json_command,
)

from leanevo.sessions.records import Agent, Attempt, Draft, Event, Reply, TaskRecord
from leanevo.sessions.session import Session

KEY = "a-key-that-must-stay-here"
BILLING_ERROR = "Your credit balance is too low to access the API."
IMPROVER_MARKER = "SECOND-GENERATION-IMPROVER"


def format_replace_tag(path, old, new):
    return f'<replace path="{path}">\n<old>{old}</old>\n<new>{new}</new>\n</replace>'


def respond_from_script(body):
    """First a broken edit, then a better prompt and a new `improve`, then notes."""
    first, turn = body["messages"][0]["content"], len(body["messages"]) // 2
    if not (draft := re.search(r"This is draft (\d+)", first)):
        return create_completion("```lean\nby grind\n```" if "Use grind" in first else "by simp")
    if first.startswith(IMPROVER_MARKER):
        return create_completion(
            f'<intent>Keep notes.</intent><write path="notes.md">{draft[1]}</write>'
        )
    if turn == 0:
        broken = format_replace_tag("agent.py", "from tools", "from nowhere")
        return create_completion(
            f'<intent>Prefer grind.</intent>{broken}<read path="../session.db"/>'
        )
    edits = [
        format_replace_tag("agent.py", "from nowhere", "from tools"),
        format_replace_tag("prompts/solve.md", "Prove this", "Use grind. Prove this"),
        format_replace_tag(
            "improve.py",
            '"content": briefing(editor)',
            f'"content": "{IMPROVER_MARKER}" + briefing(editor)',
        ),
    ]
    return create_completion("\n".join(edits))


def build_model_flags(server, *extra_flags):
    return ["--model", "local", "--api-base", server.address, *extra_flags]


def list_last_messages(server):
    return [request["messages"][-1]["content"] for request in server.requests]


def test_a_lineage_rewrites_its_own_improve_and_replays_offline(small_flags, server, tmp_path):
    server.respond = respond_from_script
    directory = tmp_path / "s"
    environment = os.environ | {"SERVER_KEY": KEY}
    status = run_json_command(
        "run",
        directory,
        *small_flags,
        *build_model_flags(server, "--search", "sequential", "--api-key-env", "SERVER_KEY"),
        "--generations",
        3,
        env=environment,
    )
    assert status["agents"][1]["score"] > status["agents"][0]["score"]
    assert status["spent"]["tokens"] == 70 * len(server.requests)
    with Session(directory) as session:
        drafts = session.list_records(Draft)
        changed = {
            a.id for a in session.list_records(Agent) if IMPROVER_MARKER in a.files["improve.py"]
        }
        hidden_statements = [
            task.statement for task in session.list_records(TaskRecord) if task.split != "train"
        ]
    assert drafts[0].intent == "Prefer grind." and drafts[0].child in changed
    assert {(d.parent in changed, d.intent) for d in drafts} == {
        (False, "Prefer grind."),
        (True, "Keep notes."),
    }
    assert all("touches no file" in d.detail for d in drafts if d.intent == "Keep notes.")
    assert any(
        "No module named 'nowhere'" in text and "no ../session.db" in text
        for text in list_last_messages(server)
    )
    drafting = "".join(text for text in list_last_messages(server) if "This is draft" in text)
    assert "theorem form" in drafting
    assert not any(json.dumps(s, ensure_ascii=False) in drafting for s in hidden_statements)

    request_count = len(server.requests)
    replayed = run_json_command("replay", directory)
    assert replayed["identical"] and replayed["agents"] == len(status["agents"])
    assert len(server.requests) == request_count
    run_command("export", directory, "--to", tmp_path / "out")
    assert not any(
        KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )


def test_a_cap_stops_the_run_and_raising_it_pays_nothing_twice(small_flags, server, tmp_path):
    server.respond = respond_from_script
    directory = tmp_path / "s"
    arguments = [
        "run",
        directory,
        *small_flags,
        *build_model_flags(server, "--price", 10, 10),
        "--generations",
        1,
    ]
    result = run_command(*arguments, "--max-usd", 0.06, "--json")
    status = json.loads(result.stdout)
    assert "--max-usd should buy about" in result.stderr and "Raise --max-usd" in status["reason"]
    assert status["state"] == "capped" and 0 < status["spent"]["usd"] <= 0.06
    assert run_json_command("run", directory, "--max-usd", 5)["state"] == "finished"
    sent_prompts = list_prompts(server.requests)
    assert len(sent_prompts) == len(set(sent_prompts))


def test_a_speculative_search_drafts_with_the_model_and_replays(small_flags, server, tmp_path):
    server.respond = respond_from_script
    directory = tmp_path / "s"
    status = run_json_command(
        "run", directory, *small_flags, *build_model_flags(server), "--generations", 1
    )
    assert status["searches"][0]["gain"] > 0 and status["agents"][1]["drafter"] == "model"
    assert status["searches"][0]["costs"]["draft"] >= 2 * 70
    assert any("This time, " in text for text in list_last_messages(server))
    assert run_json_command("replay", directory)["identical"]


def test_a_bad_key_costs_one_request_and_one_line(small_flags, server, tmp_path):
    server.set_responses(create_error_response(401, "Incorrect API key"))
    result = run_command("run", tmp_path / "s", *small_flags, *build_model_flags(server), status=2)
    error_lines = [line for line in result.stderr.splitlines() if "held-out tasks" not in line]
    assert len(server.requests) == 1 and len(error_lines) == 1
    assert "Incorrect API key" in result.stderr and not (tmp_path / "s").exists()


def test_a_failing_service_pauses_the_session_and_scores_nothing(small_flags, server, tmp_path):
    server.set_responses(
        *[create_completion("by simp")] * 5, create_error_response(400, BILLING_ERROR)
    )
    result = run_command(
        "run",
        tmp_path / "s",
        *small_flags,
        *build_model_flags(server),
        "--generations",
        0,
        status=1,
    )
    status = run_json_command("status", tmp_path / "s")
    assert "keeps failing" in result.stderr
    assert (status["state"], status["agents"]) == ("paused", [])
    with Session(tmp_path / "s") as session:
        assert all(attempt.proof == "by simp" for attempt in session.list_records(Attempt))
    server.set_responses(create_completion("by grind"))
    assert run_json_command("run", tmp_path / "s")["state"] == "finished"


def test_both_drafters_two_models_and_an_exported_start(
    small_flags, finished_session, server, tmp_path
):
    exported = run_json_command("export", finished_session, "--to", tmp_path / "prover")
    with ModelServer() as drafting:
        drafting.respond = lambda body: create_completion(
            format_replace_tag("prompts/solve.md", "Prove this", "Now prove this")
        )
        arguments = [*small_flags, *build_model_flags(server), "--start", exported["folder"]]
        arguments += ["--generations", 1, "--search", "sequential"]
        arguments += ["--drafter", "model", "--drafter", "synthesis", "--drafter-model", "other"]
        arguments += ["--drafter-api-base", drafting.address]
        status = run_json_command("run", tmp_path / "s", *arguments)
    assert {agent["drafter"] for agent in status["agents"]} == {"", "model", "synthesis"}
    assert {r["model"] for r in drafting.requests} == {"other"}
    assert "This is draft" in list_last_messages(drafting)[1]
    assert not any(
        "This is draft" in text or "theorem form1_" in text for text in list_last_messages(server)
    )


def list_prompts(requests):
    texts = [json.dumps(request["messages"]) for request in requests]
    return [text for text in texts if "Say OK." not in text]


def test_truncations_pause_until_the_limit_is_raised(small_flags, server, tmp_path):
    def respond_with_faults(body):
        is_truncated = body["max_tokens"] < 200 and len(server.requests) > truncate_after
        return create_completion("", "length") if is_truncated else respond_from_script(body)

    server.respond, directory, truncate_after = respond_with_faults, tmp_path / "s", 4
    arguments = [
        *small_flags,
        *build_model_flags(server, "--search", "sequential", "--reply-tokens", 100),
    ]
    result = run_command("run", directory, *arguments, "--generations", 1, status=1)
    status, request_count = run_json_command("status", directory), len(server.requests)
    assert "reply_tokens = 100" in result.stderr
    assert (status["state"], status["agents"]) == ("paused", [])
    assert "reply_tokens = 100" in run_command("run", directory, status=1).stderr
    assert "only be raised" in run_command("run", directory, "--reply-tokens", 50, status=2).stderr
    assert len(server.requests) == request_count

    assert run_json_command("run", directory, "--reply-tokens", 200)["state"] == "finished"
    with Session(directory) as session:
        assert not session.list_records(Reply, problem="truncated")
        assert not any("truncated" in attempt.errors for attempt in session.list_records(Attempt))
    complete_prompts = list_prompts(server.requests[:truncate_after])
    assert set(complete_prompts).isdisjoint(list_prompts(server.requests[request_count:]))
    assert run_json_command("replay", directory)["identical"]


def convert_refusals_to_billing_errors(directory):
    """Version 0.4.0 stored a billing error as a refusal."""
    with closing(sqlite3.connect(directory / "session.db")) as db, db:
        db.execute("UPDATE replies SET text = ? WHERE problem = 'refused'", [BILLING_ERROR])
        db.execute("UPDATE steps SET answer = ? WHERE error = 'refused'", [BILLING_ERROR])


@pytest.mark.parametrize(
    ("search", "paid_calls", "generation"),
    [("sequential", 0, 0), ("sequential", None, 1), ("speculative", None, 1)],
)
def test_stored_billing_errors_are_asked_again(
    small_flags, server, tmp_path, search, paid_calls, generation
):
    """The balance runs out after `paid_calls`, or else at the second turn of the first draft."""

    def respond_with_faults(body):
        is_empty = paid_calls == 0 or any(len(r["messages"]) > 1 for r in server.requests)
        is_probe = body["messages"][0]["content"] == "Say OK."
        return (
            create_error_response(400, "context length")
            if is_empty and not is_probe
            else respond_from_script(body)
        )

    server.respond, directory = respond_with_faults, tmp_path / "s"
    arguments = [*small_flags, *build_model_flags(server, "--search", search), "--generations", 1]
    poisoned = run_json_command("run", directory, *arguments)
    convert_refusals_to_billing_errors(directory)
    assert run_json_command("status", directory)["agents"] == poisoned["agents"]
    assert "`leanevo run`" in run_command("eval", directory, "seed", status=2).stderr

    server.respond = respond_from_script
    result = run_command("run", directory, "--json")
    repaired = json.loads(result.stdout)
    expected = run_json_command("run", tmp_path / "clean", *arguments)
    assert f"resumes at generation {generation}" in result.stderr
    assert repaired["agents"] == expected["agents"] != poisoned["agents"]
    assert repaired["spent"]["heartbeats"] == expected["spent"]["heartbeats"]
    assert repaired["spent"]["tokens"] == expected["spent"]["tokens"] + 70  # One more probe.
    assert run_json_command("status", directory / "backup-1")["agents"] == poisoned["agents"]
    with Session(directory) as session:
        assert not session.list_records(Reply, problem="refused")
        assert len(session.list_records(Event, kind="search_ended")) == len(expected["searches"])


def test_retraction_rolls_back_a_fork_that_reused_the_attempts(small_flags, server, tmp_path):
    server.set_responses(create_completion("OK"), create_error_response(400, "context length"))
    directory = tmp_path / "s"
    run_command("run", directory, *small_flags, *build_model_flags(server), "--generations", 0)
    run_command("fork", directory, "seed", "--name", "forked")
    server.set_responses(create_completion("OK"))
    poisoned = run_json_command("run", directory, "--branch", "forked")
    assert (poisoned["state"], poisoned["agents"][0]["score"]) == ("finished", 0)
    convert_refusals_to_billing_errors(directory)

    server.respond = respond_from_script
    expected = run_json_command("run", directory)
    rolled_back = run_json_command("status", directory, "--branch", "forked")
    assert (rolled_back["state"], rolled_back["agents"]) == ("stopped", [])
    assert "resume at generation 0" in rolled_back["reason"]
    assert rolled_back["spent"]["heartbeats"] == 0

    request_count = len(server.requests)
    repaired = run_json_command("run", directory, "--branch", "forked")
    assert repaired["state"] == "finished" and repaired["agents"][0]["score"] > 0
    assert repaired["agents"] == expected["agents"]
    assert repaired["spent"]["heartbeats"] == expected["spent"]["heartbeats"]
    assert list_prompts(server.requests[request_count:]) == []
