"""What a file must have to be of use: straight rows, results, and for concrete their age."""

from day28.domain.columns import AGE, CEMENT_TARGET, SAMPLE_ID, STRENGTH, WATER
from day28.domain.errors import InputError
from day28.domain.reading import Reading
from day28.validation import headers, kinds
from day28.validation.drafts import UNMAPPED, Draft, Field
from day28.validation.options import UnsettledError
from day28.validation.vocabulary import meanings


def nothing_recognised(survey: kinds.Survey) -> InputError:
    found = [each[survey.kind] for _, each in survey.sheets]
    parts = max(found, key=lambda header: header.score).parts if found else []
    if not (names := tuple(" ".join(header) for header in parts if header)):
        return InputError("no row of headers was found; put the columns' names above the first row")
    return UnsettledError(
        f"no strength or other result was found among {', '.join(names[:12])[:300]}; keep one row a "
        "sample, and name the columns with --map HEADER=COLUMN or start from day28 template",
        "map",
        headers=names,
    )


def require_straight_rows(draft: Draft) -> None:
    """In a text file, cells beyond the last header mean that an unquoted separator has shifted the row."""
    block = draft.block
    last = max(position for position, parts in enumerate(block.headers) if parts)
    width = last + 1 + sum(each.is_strength for each in draft.fields[last + 1 :])
    if not block.sheet.separator or width >= block.cells.shape[1]:
        return
    beyond = (block.cells[:, width:] != "").any(axis=1) & (block.cells[:, :width] != "").any(axis=1)
    if beyond.any():
        remedy = (
            f"put quotes around cells that hold {block.sheet.separator!r}, or give the last column a header"
        )
        cause = f"row {block.rows[beyond][0]} has more cells than there are headers"
        draft.obstacles.append(InputError(f"{cause}; {remedy}"))


def _unknown_headers(draft: Draft) -> list[Field]:
    return [each for each in draft.fields if each.use == UNMAPPED and each.rank < headers.MAPPED]


def lacking(drafts: list[Draft], knows_strength: bool, known_site: bool) -> list[InputError]:
    """A site's first strengths must be found, and a concrete's tests need their age."""
    kind = drafts[0].kind
    unknown = [each for draft in drafts for each in _unknown_headers(draft)]
    names = tuple(dict.fromkeys(each.header for each in unknown))
    among = f" among {', '.join(names)[:300]}" if names else ""
    ageless = [
        draft
        for draft in drafts
        if kind == "concrete" and not draft.named(AGE)
        if not any(headers.strength_age(each.name) for each in draft.strengths)
        # Results for tests that are on record need only their ids.
        if not (known_site and draft.named(SAMPLE_ID) and not any(each.is_mass for each in draft.fields))
    ]
    if not any(draft.strengths for draft in drafts):
        figures = [each for each in unknown if each.sample().size and not each.holds_words()]
        worded = any(meanings(each.header, kind) & headers.STRENGTH_WORDS for each in figures)
        if ageless or (not knows_strength and (worded or (figures and kind == "concrete"))):
            name = CEMENT_TARGET if kind == "cement" else "strength_28d_mpa" if ageless else STRENGTH
            remedy = f"name its column with --map HEADER={name}"
            return [UnsettledError(f"no strength was found{among}; {remedy}", "map", headers=names)]
    elif ageless:
        names = (*names, *(each.header for each in ageless[0].strengths))
        remedy = f"name it with --map HEADER={AGE}, or a strength's with --map HEADER=strength_28d_mpa"
        return [UnsettledError(f"no column{among} gives {AGE}; {remedy}", "map", headers=names)]
    return []


def cautions(drafts: list[Draft], reading: Reading, knows_strength: bool) -> list[str]:
    notes = []
    if not any(draft.strengths for draft in drafts) and (
        not knows_strength or any(map(_unknown_headers, drafts))
    ):
        notes.append("No strength was found in this file; --map HEADER=COLUMN names one.")
    if drafts[0].kind == "concrete" and WATER not in reading.columns:
        notes.append(
            "No column gives the water, so these tests count for conformity but get no forecast; "
            f"--map HEADER={WATER} names one."
        )
    return notes
