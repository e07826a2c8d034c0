"""What prepares leanevo for other Lean versions: the fallback modules and the self-test."""

import dataclasses
import json
import shutil

import pytest

from leanevo.trusted_lean import programs, self_test
from leanevo.trusted_lean.errors import SetupError
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Problem, Submission
from leanevo.trusted_lean.verifier import Verifier, require_self_test

COMMUTES = "theorem t (a b : Nat) : a + b = b + a"


@pytest.fixture(scope="module")
async def fallback_verifier(launch):
    built = programs.ensure_programs(launch.programs.toolchain, print, force_fallbacks=True)
    options = VerifierOptions(workers=1, cache=False)
    async with Verifier(dataclasses.replace(launch, programs=built), options) as running:
        yield running


def test_the_pinned_toolchain_needs_no_fallback(launch):
    assert launch.programs.fallback_modules == []


def test_every_module_that_uses_a_private_name_has_a_fallback():
    for source in programs.SOURCES.glob("*.lean"):
        if "import Leanevo.PrivateNames" in source.read_text("utf-8"):
            assert (programs.FALLBACK_SOURCES / source.name).exists(), source.name


async def test_the_fallbacks_pass_the_self_test(verifier, fallback_verifier):
    expected_modules = sorted(path.stem for path in programs.FALLBACK_SOURCES.iterdir())
    assert fallback_verifier.launch.programs.fallback_modules == expected_modules
    assert fallback_verifier.fingerprint.value != verifier.fingerprint.value
    failure = await self_test.find_self_test_failure(
        fallback_verifier.check_submission, fallback_verifier.judge_export
    )
    assert failure is None


async def test_the_fallbacks_give_the_same_feedback(verifier, fallback_verifier):
    problem = Problem.from_header(
        "theorem one : 1 = 1 := rfl\ntheorem two : 2 = 2 := rfl", COMMUTES
    )
    replies = []
    for running in (verifier, fallback_verifier):
        results = await running.run_tactic_batch(problem, (), [("exact x", 99), ("rfl", 99)])
        theorems = json.loads(await running.query_worker(problem, "local_theorems"))
        replies.append((results, sorted(theorems)))
    assert replies[0] == replies[1] and len(replies[0][1]) == 2
    assert (await fallback_verifier.run_tactics(problem, (), "try?", 99)).reason == "forbidden"


async def test_a_search_leaves_nothing_for_the_next_with_the_fallbacks(fallback_verifier):
    predicate = "opaque P : Nat → Prop"
    lemma = "axiom any (p : Nat → Prop) (n : Nat) (h : P n) : p n"
    statement = "theorem t (p : Nat → Prop) (h : P 1) : p 1"
    results = []
    for context in (predicate, f"{predicate}\n{lemma}", predicate):
        problem = Problem.from_header(context, statement)
        results.append(await fallback_verifier.check_submission(problem, Submission("by exact?")))
    assert [result.reason for result in results] == ["tactic_failed", "", "tactic_failed"]
    assert results[0] == results[2]


def test_a_fallback_is_chosen_when_a_module_or_its_import_does_not_compile(
    launch, tmp_path, monkeypatch
):
    files = {
        "Leanevo/Internal.lean": "def internal := removedFromLean",
        "Leanevo/Shim.lean": "import Leanevo.Internal\ndef shim := internal",
        "Leanevo/Main.lean": "import Leanevo.Shim\n#guard shim == 2",
        "fallback/Leanevo/Shim.lean": "def shim := 2",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(programs, "SOURCES", tmp_path / "Leanevo")
    monkeypatch.setattr(programs, "FALLBACK_SOURCES", tmp_path / "fallback/Leanevo")
    toolchain = launch.programs.toolchain
    assert programs.ensure_programs(toolchain, print, ("Main",)).fallback_modules == ["Shim"]
    with pytest.raises(SetupError, match=r"do not build.*removedFromLean"):
        programs.ensure_programs(toolchain, print, ("Internal",))


def test_programs_that_fail_the_self_test_are_refused(launch, tmp_path):
    directory = shutil.copytree(launch.programs.directory, tmp_path / "programs")
    built = dataclasses.replace(launch.programs, directory=directory)
    (directory / "RunJudge.lean").write_text("")
    require_self_test(built, launch.sandbox, print)  # The pass was recorded, so nothing runs.
    (directory / "self-test-passed").unlink()
    with pytest.raises(SetupError, match=r"failed leanevo's self-test"):
        require_self_test(built, launch.sandbox, print)
    assert not (directory / "self-test-passed").exists()


async def test_the_self_test_detects_a_judge_that_accepts_a_forgery(verifier):
    async def judge_without_statement(problem, export):
        return await verifier.judge_export(problem, export, is_own_claim=True)

    failure = await self_test.find_self_test_failure(
        verifier.check_submission, judge_without_statement
    )
    assert failure == "a forged export gave `solved` instead of `statement_changed`"
