# Uses the tools in .venv, so that the hooks and .ci/run agree on their versions.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: unsupported
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: unsupported
        types: [python]
      - id: types-and-layers
        name: mypy and import-linter
        entry: .ci/lint
        language: unsupported
        types: [python]
        pass_filenames: false
