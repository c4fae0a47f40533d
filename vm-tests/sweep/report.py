"""The sweep's figures, as text."""

import collections
import json

from .verdict import Verdict

LONGEST_REPLY = 420


def count(results, verdict):
    return collections.Counter(result.verdict for result in results)[verdict]


def describe(result):
    reply = {key: value for key, value in (result.reply or {}).items() if key not in ("element", "actions")}
    text = json.dumps(reply, ensure_ascii=False)[:LONGEST_REPLY]
    return f"{result.verdict.value}: {result.action}: {result.reason}\n    {text}"


def table(results_by_app):
    """In Markdown, as docs/testing.md has it."""
    rows = dict(results_by_app)
    if len(rows) > 1:
        rows["all"] = [result for results in results_by_app.values() for result in results]
    lines = ["| App | Actions | Done | Refused | False successes |", "|---|---|---|---|---|"]
    for app, results in rows.items():
        figures = [len(results), *(count(results, verdict) for verdict in Verdict)]
        lines.append(f"| {app} | {' | '.join(map(str, figures))} |")
    return "\n".join(lines)
