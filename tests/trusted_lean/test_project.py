"""A real Lake project, with a dependency of its own."""

import json
import shutil
import subprocess

import pytest
from support import run_command, run_json_command

from leanevo.core import api
from leanevo.trusted_lean.errors import TrustError

BASE = "def triple (n : Nat) := 3 * n\ntheorem cheat : False := sorry\n"


def create_package(directory, name, text, extra_config=""):
    directory.mkdir()
    lakefile = f'name = "{name}"\ndefaultTargets = ["{name}"]\n[[lean_lib]]\nname = "{name}"\n{extra_config}'
    (directory / "lakefile.toml").write_text(lakefile)
    (directory / "lean-toolchain").write_text("leanprover/lean4:v4.33.0\r\n")
    (directory / f"{name}.lean").write_text(text)
    return directory


@pytest.fixture
def lake_project(tmp_path):
    create_package(tmp_path / "base", "Base", BASE)
    top = 'import Base\nmacro "finish" : tactic => `(tactic| (unfold triple; omega))\n'
    return create_package(
        tmp_path / "top", "Top", top, '[[require]]\nname = "Base"\npath = "../base"\n'
    )


def build_project(launch, lake_project):
    lake = launch.programs.toolchain.lake
    subprocess.run([lake, "build"], cwd=lake_project, check=True, capture_output=True)


def test_tasks_import_a_project_and_follow_its_changes(launch, lake_project, tmp_path):
    statement = "theorem t (n : Nat) : triple n = n + n + n"
    cases = [
        {"header": "import Top", "statement": statement, "proof": proof}
        for proof in ("by finish", "cheat.elim")
    ]
    (tmp_path / "c.jsonl").write_text("\n".join(map(json.dumps, cases)))
    (tmp_path / "t.jsonl").write_text(
        json.dumps({"header": "import Top", "formal_statement": statement})
    )

    def get_error_kinds():
        lines = run_command(
            "check", tmp_path / "c.jsonl", "--project", lake_project, "--json"
        ).stdout
        return [json.loads(line)["kind"] for line in lines.splitlines()]

    build_project(launch, lake_project)
    assert get_error_kinds() == ["", "sorry"]
    flags = ["--tasks", tmp_path / "t.jsonl", "--start", "tactic:finish", "--generations", 0]
    assert (
        run_json_command("run", tmp_path / "s", "--project", "top", *flags, cwd=tmp_path)["agents"][
            0
        ]["score"]
        == 1
    )
    (tmp_path / "base" / "Base.lean").write_text(BASE.replace("3 *", "4 *"))
    build_project(launch, lake_project)
    assert get_error_kinds()[0] == "tactic_failed"
    assert (
        "project's libraries"
        in run_command("run", tmp_path / "s", "--generations", 1, status=1).stderr
    )


def test_a_project_that_cannot_be_used_is_named_before_anything_is_stored(lake_project, tmp_path):
    def get_error_output(directory):
        return run_command("run", tmp_path / "s", "--project", directory, status=2).stderr

    assert "no Lake project" in get_error_output(tmp_path) and "lake build" in get_error_output(
        lake_project
    )
    (lake_project / "lean-toolchain").write_text("leanprover/lean4:v4.24.0")
    assert "needs Lean 4.33.0" in get_error_output(lake_project) and not (tmp_path / "s").exists()
    assert "needs Lean 4.33.0" in run_command("doctor", "--project", lake_project, status=1).stdout
    (lake_project / "lean-toolchain").write_text("leanprover/lean4:v4.99.0")
    (lake_project / "lake-manifest.json").write_text("{}")
    assert "elan toolchain install v4.99.0" in get_error_output(lake_project)


def test_a_library_is_mined_evolved_on_and_proved_in_under_its_own_options(launch, tmp_path):
    theorems = (
        f"theorem fact_{suffix} (n : Nat) : n + {'n + ' * index}1 > n := by omega\n"
        for index, suffix in enumerate("abcdefghij")
    )
    text = "def triple (n : Nat) := 3 * n\n" + "".join(theorems)
    lake_project = create_package(
        tmp_path / "lib", "Context", text, "leanOptions = {autoImplicit = false}\n"
    )
    build_project(launch, lake_project)
    run_options = {"cwd": lake_project}
    flags = ["--project", ".", "--tasks", "Context", "--generations", 0, "--start", "tactic:omega"]
    assert run_json_command("run", tmp_path / "s", *flags, **run_options)["agents"][0]["score"] == 1
    evaluation = run_json_command(
        "eval",
        tmp_path / "s",
        "tactic:first | " + " | ".join(f"exact fact_{suffix} n" for suffix in "abcdefghij"),
    )
    assert (evaluation["solved"], evaluation["total"]) == (0, 2)
    file = lake_project / "Context" / "New.lean"  # Only a library's modules get its options.
    file.parent.mkdir()
    file.write_text("import Context\nexample : triple 2 = 6 := sorry\n")
    assert run_json_command("prove", file, "--agent", "tactic:rfl")["closed"] == 1
    file.write_text("import Context\nexample : unbound = unbound := sorry\n")
    assert "unbound" in run_command("prove", file, status=2).stderr
    report = run_json_command("doctor", "--project", lake_project)
    assert report["ok"] and "import Context" in report["checks"][3]["detail"]


def test_a_stale_build_gives_no_verdict(launch, lake_project, tmp_path):
    case = {"header": "import Top", "statement": "theorem t : triple 1 = 3", "proof": "rfl"}
    (cases := tmp_path / "c.jsonl").write_text(
        json.dumps(case | {"formal_statement": case["statement"]})
    )
    source = "import Top\ntheorem t : triple 1 = 3 := by sorry\n"
    (file := lake_project / "New.lean").write_text(source)
    build_project(launch, lake_project)
    with api.Verifier(project=lake_project, workers=1) as verifier:
        assert verifier.check(**case).outcome is api.Outcome.SOLVED
        (tmp_path / "base" / "Base.lean").write_text(BASE.replace("3 *", "4 *"))
        with pytest.raises(api.ProjectError, match="Base is out of date; run `lake build`"):
            verifier.check(**case)
        for command in (
            ["prove", file, "--write"],
            ["check", cases],
            ["run", tmp_path / "s", "--tasks", cases],
        ):
            assert (
                "Base is out of date"
                in run_command(*command, "--project", lake_project, status=2).stderr
            )
        assert file.read_text() == source
        subprocess.run(
            [launch.programs.toolchain.lake, "build", "Base"],
            cwd=lake_project,
            check=True,
            capture_output=True,
        )
        with pytest.raises(api.ProjectError, match="Top is out of date"):
            verifier.check(**case)
        build_project(launch, lake_project)
        with pytest.raises(TrustError, match="rebuilt"):
            verifier.check(**case)


@pytest.mark.parametrize("setting", ['buildDir = "out"', "enableArtifactCache = true"])
def test_build_products_are_found_where_lake_keeps_them(launch, tmp_path, monkeypatch, setting):
    monkeypatch.setenv("LAKE_CACHE_DIR", str(tmp_path / "lake-cache"))
    lake_project = create_package(
        tmp_path / "base", "Base", BASE, "leanOptions = {autoImplicit = false}\n"
    )
    lakefile = lake_project / "lakefile.toml"
    lakefile.write_text(f"{setting}\n{lakefile.read_text()}")
    build_project(launch, lake_project)
    shutil.rmtree(lake_project / ".lake/build", ignore_errors=True)
    build_project(
        launch, lake_project
    )  # With the artifact cache, this leaves no `.olean` in the project.
    with api.Verifier(project=lake_project, workers=1) as verifier:
        assert (
            verifier.check("theorem t : triple 1 = 3", "rfl", header="import Base").outcome
            is api.Outcome.SOLVED
        )
        assert (
            verifier.check("theorem t : n = n", "rfl", header="import Base").reason
            == "invalid_task"
        )


def test_a_git_dependency_is_never_fetched_or_deleted(launch, lake_project, tmp_path):
    build_project(launch, lake_project)
    checkout = shutil.copytree(tmp_path / "base", lake_project / ".lake/packages/Base")
    manifest = json.loads((lake_project / "lake-manifest.json").read_text())
    del manifest["packages"][0]["dir"]
    manifest["packages"][0] |= {"type": "git", "url": str(tmp_path / "absent"), "rev": "0" * 40}
    (lake_project / "lake-manifest.json").write_text(json.dumps(manifest))
    assert (
        "import Top" in run_json_command("doctor", "--project", lake_project)["checks"][3]["detail"]
    )
    assert (checkout / "Base.lean").read_text() == BASE
