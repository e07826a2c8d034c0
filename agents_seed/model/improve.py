"""Makes this agent's children, by asking the model to edit its files. This one is among them."""

import json
import re

from tools import prompt

TURNS = 5
ACTION = re.compile(r'<(read|write|replace|delete) path="([^"]*)"\s*(?:/>|>\n?(.*?)</\1>)', re.S)
CHANGE = re.compile(r"<old>\n?(.*?)\n?</old>\s*<new>\n?(.*?)\n?</new>", re.S)


def improve(editor):
    """Edits until the files differ and pass the smoke test. Returns the stated intent."""
    original, intent = dict(editor.files), ""
    messages = [{"role": "user", "content": briefing(editor)}]
    for _ in range(TURNS):
        try:
            reply = editor.ask(messages, sample=editor.seed)
            results = [apply(editor, *action) for action in ACTION.findall(reply)]
            intent = next(iter(re.findall(r"<intent>(.*?)</intent>", reply, re.S)), intent)
            if editor.files == original:
                results.append("Nothing has changed yet. Edit a file with the tags described.")
            elif failure := editor.smoke():
                results.append(f"The smoke test fails:\n{failure}")
        except editor.ModelError as error:
            reply, results = error.text, [f"Your reply was {error.kind}. Make a smaller edit."]
        except editor.OutOfBudgetError:
            break
        if not any(results):
            break
        messages.append({"role": "assistant", "content": reply or "(nothing)"})
        messages.append({"role": "user", "content": "\n\n".join(filter(None, results))})
    return intent.strip()


def briefing(editor):
    return prompt(
        "improve",
        manual=editor.manual,
        files="\n".join(f'<file path="{p}">\n{text}</file>' for p, text in editor.files.items()),
        failures=json.dumps(editor.failures[:5], ensure_ascii=False, indent=1),
        lineage=json.dumps(editor.lineage, ensure_ascii=False, indent=1),
        note=editor.note or "None.",
        number=editor.seed,
    )


def apply(editor, action, path, body):
    """What to tell the model about one action. Nothing means that it went well."""
    try:
        if action == "read":
            return f"{path}:\n{editor.read(path)}"
        if action == "write":
            editor.write(path, re.sub(r"\A```\w*\n|(?<=\n)```\s*\Z", "", body))
        elif action == "delete":
            editor.delete(path)
        elif change := CHANGE.search(body):
            editor.replace(path, *change.groups())
        else:
            return f"The replace in {path} needs <old> and <new>."
    except editor.EditError as error:
        return f"The {action} in {path} did not apply: {error}."
    return ""
