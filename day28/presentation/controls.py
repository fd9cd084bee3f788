"""What the macros of controls.html would otherwise have to work out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from day28.domain.columns import Kind, holds

# These tell of the change that led to a page, so they do not follow to the next.
_ONE_PAGE_ONLY = ("start", "done", "sample", "load")


@dataclass(frozen=True)
class PageOfRows:
    """Rows are counted from 1. `previous` and `next` are queries, where there is such a page."""

    first: int
    last: int
    count: int
    previous: str | None
    next: str | None


def page_of_rows(paging: tuple[int, int, int], query: Mapping[str, str]) -> PageOfRows | None:
    """`paging` is the first row's position, the rows a page, and the rows in all. None for one page."""
    start, size, count = paging
    if count <= size and not start:
        return None
    kept = {name: value for name, value in query.items() if name not in _ONE_PAGE_ONLY}
    before, after = (urlencode({**kept, "start": each}) for each in (max(start - size, 0), start + size))
    return PageOfRows(
        min(start + 1, count),
        min(start + size, count),
        count,
        before if start else None,
        after if start + size < count else None,
    )


def with_chosen(choices: Sequence[str], chosen: str | None) -> list[str]:
    """The chosen value comes first, whether or not it is one of the usual."""
    return list(dict.fromkeys(filter(None, (chosen, *choices))))


def number_columns(names: Sequence[str], kind: Kind) -> list[str]:
    return [name for name in names if holds(name, kind) == "number"]
