"""What a file must have to be of use: straight rows, results, and for concrete their age."""

from day28.domain.columns import AGE, SAMPLE_ID
from day28.domain.errors import InputError
from day28.domain.messages import ColumnName, Message
from day28.validation import headers
from day28.validation.doubts import UnsettledError
from day28.validation.drafts import UNMAPPED, Draft, Field
from day28.validation.kind_detection import Survey
from day28.validation.vocabulary import meanings

_MOST_HEADERS_NAMED = 12
_LONGEST_LIST = 300


def nothing_recognised(survey: Survey) -> InputError:
    found = [each[survey.kind] for _, each in survey.sheets]
    parts = max(found, key=lambda header: header.score).parts if found else []
    if not (names := tuple(" ".join(header) for header in parts if header)):
        return InputError("reading.no_headers")
    cause = Message("doubts.no_results", headers=_quoted(names[:_MOST_HEADERS_NAMED]))
    return UnsettledError(cause, Message("doubts.name_the_columns"), "map", headers=names)


def require_straight_rows(draft: Draft) -> None:
    """In a text file, cells beyond the last header mean that an unquoted separator has shifted the row."""
    block = draft.block
    last = max(position for position, parts in enumerate(block.headers) if parts)
    width = last + 1 + sum(each.is_strength for each in draft.fields[last + 1 :])
    if not block.sheet.separator or width >= block.cells.shape[1]:
        return
    beyond = (block.cells[:, width:] != "").any(axis=1) & (block.cells[:, :width] != "").any(axis=1)
    if beyond.any():
        draft.obstacles.append(
            InputError("reading.shifted_row", row=block.rows[beyond][0], separator=block.sheet.separator)
        )


def _unknown(drafts: list[Draft]) -> list[Field]:
    fields = (each for draft in drafts for each in draft.fields)
    return [each for each in fields if each.use == UNMAPPED and each.rank < headers.MAPPED]


def _unknown_headers(drafts: list[Draft]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.header for each in _unknown(drafts)))


def _quoted(names: tuple[str, ...]) -> str:
    """The file's own text, cut short: a file that is no table may have anything in its first row."""
    return ", ".join(names)[:_LONGEST_LIST]


def unknown_figures(drafts: list[Draft]) -> list[Field]:
    """The columns of numbers whose headers were not understood."""
    return [each for each in _unknown(drafts) if each.sample().size and not each.holds_words()]


def mentions_strength(drafts: list[Draft]) -> bool:
    """Whether one of the `unknown_figures` may be a strength, by a word in its header."""
    kind = drafts[0].kind
    return any(meanings(each.header, kind) & headers.STRENGTH_WORDS for each in unknown_figures(drafts))


def ageless(drafts: list[Draft], known_site: bool) -> list[Draft]:
    """The tables of concrete that do not give their tests' age, and should."""
    return [
        draft
        for draft in drafts
        if not draft.named(AGE) and not any(headers.strength_age(each.name) for each in draft.strengths)
        # Results for tests that are on record need only their ids.
        if not (known_site and draft.named(SAMPLE_ID) and not any(each.is_mass for each in draft.fields))
    ]


def no_strength(drafts: list[Draft], column: str) -> UnsettledError:
    names = _unknown_headers(drafts)
    cause = Message("doubts.no_strength", headers=_quoted(names))
    return UnsettledError(cause, Message("doubts.name_the_strength", column=column), "map", headers=names)


def no_age(drafts: list[Draft], without_age: Draft, strength_with_age: str) -> UnsettledError:
    names = _unknown_headers(drafts)
    return UnsettledError(
        Message("doubts.no_age", headers=_quoted(names), column=ColumnName(AGE, "concrete")),
        Message("doubts.name_the_age", column=AGE, strength=strength_with_age),
        "map",
        headers=(*names, *(each.header for each in without_age.strengths)),
    )


def cautions(drafts: list[Draft], knows_strength: bool) -> list[Message]:
    if any(draft.strengths for draft in drafts) or (knows_strength and not _unknown(drafts)):
        return []
    return [Message("reading.no_strength")]
