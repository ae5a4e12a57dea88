"""Airlock from Python, with only the standard library.

AIRLOCK_TOKEN=... python3 refund.py
"""

import json
import os
import sys
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


class Refused(Exception):
    """The gate said no. The message is written for the model to read."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def post(path: str, body: Json) -> Json:
    request = urllib.request.Request(
        os.environ.get("AIRLOCK_URL", "http://127.0.0.1:4111").rstrip("/") + path,
        data=json.dumps(body).encode(),
        headers={
            "Authorization": "Bearer " + os.environ["AIRLOCK_TOKEN"],
            "Content-Type": "application/json",
        },
    )
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            reply: Json = json.load(response)
            return reply
    except urllib.error.HTTPError as error:
        if error.headers.get_content_type() != "application/json":
            raise
        refusal = json.load(error)
        raise Refused(refusal["code"], refusal["error"]) from None


def claim(call: str) -> Json:
    while True:
        try:
            return post(f"{call}/claim?wait=25", {})
        except Refused as refusal:
            if refusal.code != "pending":
                raise


def gated(tool: str, args: Json, run: Callable[[Json], str]) -> str:
    """Runs a tool once it is approved, with the arguments that were approved."""
    proposal = post("/calls", {"tool": tool, "args": args, "key": str(uuid.uuid4())})
    call = f"/calls/{proposal['id']}"
    approved = claim(call)
    try:
        output = run(approved["args"])
    except Exception as error:
        report(call, {"outcome": "error", "error": str(error)})
        raise
    report(call, {"outcome": "success"})
    if approved["edited"]:
        return f"The approver changed the arguments to {approved['args']}.\n{output}"
    return output


def report(call: str, outcome: Json) -> None:
    # The tool has run, so a lost report must not look like its failure.
    try:
        post(f"{call}/report", outcome)
    except (OSError, Refused) as error:
        print(f"could not report {call}: {error}", file=sys.stderr)


def issue_refund(args: Json) -> str:
    return f"refunded {args['cents']} cents of {args['order']}"


if __name__ == "__main__":
    try:
        print(gated("issue_refund", {"order": "ord-42", "cents": 4999}, issue_refund))
    except Refused as refusal:
        print(f"not refunded: {refusal}")
