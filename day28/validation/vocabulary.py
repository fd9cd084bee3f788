"""Splits headers and labels into the phrases of aliases.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, get_args

from day28.domain.columns import Kind

Phrase = tuple[str, str, bool]  # its meaning, its text, and whether it is a weak one
NUMBER = "number"
UNKNOWN = "unknown"
# Meanings that only the rest of the table can settle.
ROW_NUMBER, FINENESS, TESTED, TIME_OF_DAY = "row_number", "fineness", "tested", "time_of_day"
_TOKEN = re.compile(r"\d+(?:[.,]\d+)?|[\u4e00-\u9fff%#]|[^\W\d_\u4e00-\u9fff]+")
_LONGEST_PHRASE = 8
_LONGEST_TEXT = 200
_SHORTEST_PART = 3
_SPREADSHEET_ERROR = re.compile(r"#[^\s#]+[!?]|#n/?[av]|#н/д|#+", re.IGNORECASE)


def tokens(text: str) -> list[str]:
    """Words, numbers and Chinese characters, without case and accents."""
    if text.isascii():
        return _TOKEN.findall(text.lower())
    letters = unicodedata.normalize("NFKD", text.replace("º", " ").replace("ı", "i")).casefold()
    return _TOKEN.findall("".join(letter for letter in letters if not unicodedata.combining(letter)))


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """The form in which two spellings of a header are equal."""
    return re.sub(r"(?<=[^\W\d]) (?=\d)", "", " ".join(tokens(header))) or header.strip()


@cache
def _aliases() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("aliases.toml").read_text(encoding="utf-8"))


def _phrases(table: Mapping[str, str]) -> dict[str, tuple[str, bool]]:
    """For each phrase its meaning, and whether it is a weak one."""
    return {
        phrase: (meaning, weak) for meaning, phrases in table.items() for phrase, weak in _listed(phrases)
    }


@cache
def _listed(phrases: str) -> list[tuple[str, bool]]:
    return [("".join(tokens(phrase)), phrase.strip().endswith("?")) for phrase in phrases.split(",")]


@cache
def _known_phrases(vocabulary: str) -> dict[str, tuple[str, bool]]:
    both = _aliases()["both"]
    shared = both if vocabulary in get_args(Kind) else {"filler": both["filler"]}
    return {**_phrases(shared), **_phrases(_aliases()[vocabulary]), **_unit_phrases()}


@cache
def _unit_phrases() -> dict[str, tuple[str, bool]]:
    return _phrases(_aliases()["units"])


@cache
def _cell_phrases(group: str) -> frozenset[str]:
    return frozenset(_phrases({group: _aliases()["cells"][group]}))


@cache
def months() -> dict[str, int]:
    table = {str(number): names for number, names in enumerate(_aliases()["cells"]["months"], 1)}
    return {name: int(number) for name, (number, _) in _phrases(table).items()}


def phrases(header: str, vocabulary: str) -> list[Phrase]:
    """The header as the fewest phrases, so that "Tage N/mm²" is not "Tagen", "mm" and 2.

    `vocabulary` is a table of aliases.toml, such as a kind of site.
    """
    words, known = tokens(header), _known_phrases(vocabulary)
    found = _fewest_phrases(words, known)
    if unknown := {text for meaning, text, _ in found if meaning == UNKNOWN}:
        parts = [part for word in words for part in (word in unknown and _compound(word, known)) or [word]]
        return found if parts == words else _fewest_phrases(parts, known)
    return found


@lru_cache(maxsize=4096)
def meanings(text: str, vocabulary: str) -> frozenset[str]:
    return frozenset(meaning for meaning, _, _ in phrases(text[:_LONGEST_TEXT], vocabulary))


def _compound(word: str, known: Mapping[str, object]) -> list[str]:
    """The known words that were run together, as in VicatInitial, or nothing."""
    for end in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if len(word) < 40 else ():
        if word[:end] in known and (
            rest := [word[end:]] if word[end:] in known else _compound(word[end:], known)
        ):
            return [word[:end], *rest]
    return []


def _fewest_phrases(words: list[str], known: Mapping[str, tuple[str, bool]]) -> list[Phrase]:
    # For each word, the best reading from there on: how many phrases, the first one, and where it ends.
    best: dict[int, tuple[int, Phrase, int]] = {len(words): (0, (UNKNOWN, "", False), 0)}
    for start in reversed(range(len(words))):
        ends = range(min(len(words), start + _LONGEST_PHRASE), start, -1)
        texts = {end: text for end in ends if (text := "".join(words[start:end])) in known}
        end = min(texts, key=lambda end: best[end][0], default=start + 1)
        text = texts.get(end, words[start])
        meaning, weak = known.get(text, (NUMBER if text[0].isdecimal() else UNKNOWN, False))
        best[start] = (best[end][0] + 1, (meaning, text, weak), end)
    found, start = [], 0
    while start < len(words):
        _, phrase, start = best[start]
        found.append(phrase)
    return found


def is_unit(meaning: str) -> bool:
    return meaning in _aliases()["units"]


def unit_named(text: str) -> str | None:
    """Alone, "in" and "cm" are units. In a header they are more often other words."""
    name = "in" if text.strip() in ('"', "″", "′′") else "".join(tokens(text))
    return name if name in ("in", "cm") else _unit_phrases().get(name, (None,))[0]


def says(text: str, group: str) -> bool:
    """Whether a cell is one of a group of phrases, such as those for yes, no or missing."""
    return "".join(tokens(text)) in _cell_phrases(group)


def is_missing(text: str) -> bool:
    return (
        not any(map(str.isalnum, text)) or says(text, "missing") or bool(_SPREADSHEET_ERROR.fullmatch(text))
    )


def is_summary(label: str) -> bool:
    """Whether a row's label is like "Mean", "Monthly average" or "1月平均", and not like "SD-1"."""
    words, known = tokens(label), _cell_phrases("summary")
    ends = ["".join(part) for size in range(1, 5) for part in (words[:size], words[-size:])]
    found = [end for end in ends if end in known]
    return "".join(words) in known or any(len(end) > 3 or not end.isascii() for end in found)
