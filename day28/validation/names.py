"""What a sheet's name, a title or a label says: a product, a mill, another material, or nothing."""

import re
from functools import lru_cache

from day28.domain.columns import Kind
from day28.domain.sample_kinds import CLINKER, COMPOSITE, DISPATCH, SPOT
from day28.domain.standards.designations import recognise
from day28.validation.kinds import KINDS, YEAR
from day28.validation.vocabulary import NUMBER, UNKNOWN, is_unit, meanings, months, phrases, tokens

PROCESS, CONSTITUENT = "process", "constituent"
_LONGEST_NAME = 80
_LONGEST_DESIGNATION = 18
_PERIOD = re.compile(r"(?<![\d.,])\d{1,4}(年|月份?)|\bQ[1-4]\b|\(\d\)$")


def designation(text: str, kind: Kind) -> str | None:
    """The product in a name such as "CEM I 42.5 R", "OPC 53 Jan 2026" or "Grade: C30/37"."""
    words = _PERIOD.sub(" ", text[:_LONGEST_NAME].rpartition(":")[2].replace("_", " ")).split()
    name = " ".join(word for word in words if not _is_period(word, kind) and not _is_filler(word)).strip(
        " -–"
    )
    found = recognise(name)
    return (
        name if (found.standard.kind == kind if found else KINDS[kind].designation.fullmatch(name)) else None
    )


def designation_in_title(text: str, kind: Kind) -> str | None:
    """A title may be a whole sentence, of which only a standard's designation counts."""
    if found := recognise(text):
        return found.name if found.standard.kind == kind else None
    name = designation(text, kind)
    is_limit = re.search(r"[<>≤≥]|\bm(in|ax)\b|mpa", text, re.IGNORECASE)
    return name if name and len(name) <= _LONGEST_DESIGNATION and not is_limit else None


def _is_period(word: str, kind: Kind) -> bool:
    parts = tokens(word)
    if any(part in months() for part in parts):
        return all(part in months() or part.isdecimal() for part in parts)
    return bool(parts) and KINDS[kind].is_year(parts[0])


def _is_filler(word: str) -> bool:
    return word.isalpha() and (len(word) > 3 or word[0] > "\u4e00") and meanings(word, "names") == {"filler"}


def names_a_period(text: str) -> bool:
    return bool(_PERIOD.search(text)) or any(
        word in months() or YEAR.fullmatch(word) for word in tokens(text)
    )


def says_nothing(text: str) -> bool:
    """Whether a name is like "Sheet1", "May 2026" or "Lab data"."""
    return _telling(text) <= KINDS.keys()


def names_a_mill(text: str) -> bool:
    return _telling(text) - {"cement"} == {"mill"}


def other_material(text: str) -> str | None:
    """PROCESS for a name that is plainly clinker or raw meal, CONSTITUENT for one that may be no cement."""
    words = _telling(text)
    if (
        names_kind(text[:_LONGEST_NAME], "cement")
        or not words & {PROCESS, CONSTITUENT}
        or designation(text, "cement")
    ):
        return None
    return PROCESS if words - {"mill"} == {PROCESS} else CONSTITUENT


@lru_cache(maxsize=4096)
def sample_kind(text: str, plain_only: bool = False) -> str | None:
    """The kind in a label such as "Grab" or "CM1 hourly". Without `plain_only`, "Daily" counts too."""
    words = phrases(text[:_LONGEST_NAME], "sample_kinds")
    found = {meaning for meaning, _, weak in words if not (weak and plain_only)}
    materials = [
        word
        for meaning, word, _ in phrases(text[:_LONGEST_NAME], "names")
        if meaning in (PROCESS, CONSTITUENT)
    ]
    if CLINKER in found and len(materials) <= 1 and not names_kind(text, "cement"):
        return CLINKER
    if materials and other_material(text):
        return None
    return next((kind for kind in (DISPATCH, SPOT, COMPOSITE) if kind in found), None)


def names_kind(text: str, kind: Kind) -> bool:
    """Whether a text has the word for cement or for concrete, in any language."""
    return kind in meanings(text, "names")


def is_only_kind(text: str, kind: Kind) -> bool:
    return meanings(text, "names") == {kind}


def _telling(text: str) -> set[str]:
    words = phrases(text[:_LONGEST_NAME], "names")
    told = {meaning for meaning, word, _ in words if meaning != UNKNOWN or word not in months()}
    return {meaning for meaning in told if not is_unit(meaning)} - {NUMBER, "filler"}
