"""`module` files see what Lean's visibility rules let them see, and no more."""

import shutil
import subprocess

import pytest
from support import DATA, run_json_command

from leanevo.trusted_lean.errors import InvalidTaskError
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Problem, Submission
from leanevo.trusted_lean.verifier import Verifier, prepare_launch


@pytest.fixture(scope="module")
def module_project(launch, tmp_path_factory):
    directory = shutil.copytree(DATA / "module_project", tmp_path_factory.mktemp("modules") / "p")
    with (directory / "Lib" / "A.lean").open("a") as file:
        file.write("public theorem unfinished : False := sorry\n")
    lake = launch.programs.toolchain.lean.with_name("lake")
    subprocess.run([lake, "build"], cwd=directory, check=True, capture_output=True)
    return directory


@pytest.fixture(scope="module")
async def project_verifier(module_project):
    options = VerifierOptions(workers=1, cache=False, project=str(module_project))
    async with Verifier(prepare_launch(options, print), options) as running:
        yield running


@pytest.mark.parametrize(
    ("context", "proof", "reason"),
    [
        ("module\nimport Lib.A", "double_eq 1", ""),
        ("module\nimport Lib.A", "by rfl", "tactic_failed"),
        ("module\nimport Lib.A", "unfinished.elim", "sorry"),
        ("module\nimport all Lib.A", "by rfl", ""),
        ("module\nmeta import Lib.A\n#guard double 1 == 2", "double_eq 1", ""),
        ("import Lib.A", "by rfl", ""),
    ],
)
async def test_the_header_decides_what_a_proof_sees(project_verifier, context, proof, reason):
    problem = Problem.from_header(context, "theorem t : double 1 = 2")
    result = await project_verifier.check_submission(problem, Submission(proof))
    assert result.reason == reason, result.headline


@pytest.mark.parametrize(
    "context",
    [
        "module\nimport Lib.A\n#guard double 1 == 2",
        "module\nimport Lib.A\npublic theorem u : double 1 = 2 := double_eq 1",
        "module\nimport Lib.V\n#check hidden_fact",
    ],
)
async def test_a_context_that_breaks_a_visibility_rule_is_invalid(project_verifier, context):
    with pytest.raises(InvalidTaskError):
        await project_verifier.check_submission(
            Problem.from_header(context, "theorem t : True"), Submission("⟨⟩")
        )


def test_prove_uses_a_public_lemma_for_a_hidden_body(module_project):
    report = run_json_command("prove", module_project / "Lib" / "B.lean")
    assert report["closed"] == 2
    assert all("double_eq" in hole["proof"] for hole in report["holes"])


def test_prove_accepts_a_name_that_a_private_import_also_declares(module_project):
    path = module_project / "C.lean"
    with path.open("a") as file:
        file.write("public section\nprivate theorem u : helper = 5 := by sorry\n")
    assert run_json_command("prove", path, "--agent", "tactic:rfl")["closed"] == 2
