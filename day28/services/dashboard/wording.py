"""What the dashboard says after a change, and how it passes on messages that were written for a terminal."""

import re
from typing import NamedTuple


class Confirmation(NamedTuple):
    """`tone` is good, attention or problem. News that is none of these has no tone."""

    words: str
    tone: str = "good"


CONFIRMATIONS = {
    "saved": Confirmation("Saved."),
    "settings": Confirmation("The settings are saved."),
    "unchanged": Confirmation("That is on record already, so nothing has changed.", ""),
    "acknowledged": Confirmation("The alert is acknowledged.", ""),
    "created": Confirmation("The site is ready. Upload the lab's workbook to begin."),
}
JOB_TITLES = {
    "load": "Loading the upload",
    "update": "Updating the forecasts",
    "train": "Retraining",
    "rollback": "Rolling back",
    "pin": "Changing the model",
    "unpin": "Releasing the model",
}

_CLAUSES = re.compile(r"(; |, or )")
_COMMAND = re.compile(r"(?<![\w-])--[a-z]|\bday28 [a-z]+( list)?( --| FILE| lists| shows|$)")


def for_a_page(message: str) -> str:
    """A sentence without the clauses that name a command or an option, since a page has forms for those."""
    cause, *rest = _CLAUSES.split(message)
    kept = [
        joint + clause
        for joint, clause in zip(rest[::2], rest[1::2], strict=True)
        if not _COMMAND.search(clause)
    ]
    sentence = re.sub(r" \(--[^)]*\)", "", cause + "".join(kept)).rstrip(".")
    # A sentence may begin with a file's or a site's name, which keeps its spelling.
    plain = re.match(r"(a|the|there|this|that|no|not|nothing|only|later|cannot|every|too|at|it) ", sentence)
    return (sentence[0].upper() + sentence[1:] if plain else sentence) + "."
