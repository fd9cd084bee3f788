"""Gives each column of a table its name in the product, where one header alone cannot settle it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np

from day28.domain.columns import AGE, CONCRETE_TARGET, DATE, SAMPLE_ID, Column, Kind, components, is_input
from day28.domain.errors import InputError
from day28.validation import headers, numbers
from day28.validation.formats import column_letter
from day28.validation.headers import IGNORE, INPUT, MAPPED, NAMED, WEAK, Meaning, entry, strength_age
from day28.validation.layout import Block
from day28.validation.new_materials import completes_the_mix
from day28.validation.options import Reading, UnsettledError
from day28.validation.table import MappedColumn
from day28.validation.vocabulary import header_key

UNMAPPED = "unmapped"
_CELLS_SAMPLED = 300


@dataclass
class Field:
    """One column of a file on its way to a column of the product."""

    header: str
    letter: str | None
    cells: np.ndarray
    meaning: Meaning | None
    name: str = ""
    use: str = UNMAPPED
    column: Column | None = None
    unit: str | None = None
    notes: list[str] = field(default_factory=list)
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    written: np.ndarray | None = None

    @property
    def rank(self) -> int:
        return self.meaning.rank if self.meaning else WEAK

    @property
    def measured(self) -> bool:
        """Whether it holds numbers that the product reads."""
        return self.column.holds == "number" if self.column else self.use == INPUT

    def become(self, name: str, kind: Kind) -> None:
        self.name, self.column = name, entry(name, kind)
        self.use = self.column.role if self.column else UNMAPPED

    def set_aside(self, note: str = "") -> None:
        self.name, self.column, self.use = "", None, UNMAPPED
        self.notes += [note] if note else []

    def shown(self) -> MappedColumn:
        return MappedColumn(self.header, self.name, self.use, ", ".join(self.notes))


def assign(block: Block, kind: Kind, reading: Reading, own_inputs: Collection[str]) -> list[Field]:
    """A field for each column that has a header or a value."""
    fields = []
    for position, parts in enumerate(block.headers):
        cells, letter = block.cells[:, position], column_letter(position)
        if parts or (cells != "").any():
            parts = parts or (f"column {letter}",)
            fields.append(
                Field(" ".join(parts), letter, cells, headers.meaning_of(parts, kind, reading.mapping))
            )
    for each in fields:
        _settle(each, kind, reading)
    if kind == "concrete":
        _settle_ages(fields)
    groups = defaultdict(list)
    for each in fields:
        if each.column:
            groups[each.name].append(each)
    for group in groups.values():
        _settle_rivals(group)
    if kind == "concrete":
        _find_new_materials(fields, reading)
    _name_the_rest(fields, kind, reading, own_inputs)
    return fields


def _settle(each: Field, kind: Kind, reading: Reading) -> None:
    """Headers whose meaning depends on the cells below them."""
    name = each.meaning.column if each.meaning else ""
    earlier = reading.seen.get(header_key(each.header), {}).get("column")
    unnamed = each.header == f"column {each.letter}" or each.header.startswith("Unnamed: ")
    if name == headers.ROW_NUMBER or (unnamed and not name):
        if earlier == "" or (earlier is None and _counts_rows(each.cells, any_order=unnamed)):
            name, each.notes = IGNORE, ["numbers the rows"]
        elif not unnamed:
            name, each.meaning = SAMPLE_ID, Meaning(SAMPLE_ID, rank=WEAK - 1)
    elif name == headers.FINENESS:
        values = numbers.scan(each.cells).parsed.value
        name = "blaine_m2_kg" if (values > 100).sum() > (values <= 100).sum() else "residue_pct"
    elif name == headers.TESTED and each.meaning and kind == "cement":
        name, each.meaning = DATE[kind], Meaning(DATE[kind], each.meaning.unit, WEAK)
    each.become(name, kind)
    each.unit = each.meaning.unit if each.meaning else None
    if name in (IGNORE, INPUT):
        each.name, each.use = "", "ignored" if name == IGNORE else INPUT
    elif each.measured and each.rank < NAMED and earlier != name and holds_words(each):
        each.set_aside("holds no numbers")


def _counts_rows(cells: np.ndarray, any_order: bool) -> bool:
    scanned = numbers.scan(cells)
    values = scanned.parsed.value[scanned.codes]
    values = values[~np.isnan(values)]
    if 2 * len(values) <= (cells != "").sum() or (values % 1).any():
        return False
    return len(np.unique(values)) == len(values) if any_order else bool((np.abs(np.diff(values)) == 1).all())


def holds_words(each: Field) -> bool:
    cells = each.cells[:: len(each.cells) // _CELLS_SAMPLED + 1]
    scanned = numbers.scan(cells, each.column)
    parsed = scanned.parsed[scanned.codes]
    read = ~np.isnan(parsed.value)
    return int((parsed.noted & ~read).sum()) > max(2 * int(read.sum()), 1)


def _settle_ages(fields: list[Field]) -> None:
    """Strength 1, 2 and 3 are replicates where another column has the age, and never ages by themselves."""
    bare = [
        each
        for each in fields
        if strength_age(each.name) and each.meaning and each.rank < NAMED and not _names_days(each)
    ]
    ages = sorted(strength_age(each.name) or 0 for each in bare)
    if any(each.name == AGE for each in fields) or ages == list(range(1, len(ages) + 1)):
        for each in bare:
            each.become(CONCRETE_TARGET, "concrete")


def _names_days(each: Field) -> bool:
    return any(word in ("days", "h", "weeks") for word, _, _ in headers.phrases(each.header, "concrete"))


def _settle_rivals(group: list[Field]) -> None:
    """Several headers for one column are parts of a mass, replicates, or all but one are set aside."""
    name, column = group[0].name, group[0].column
    assert column
    if len(group) == 1:
        return
    top = max(each.rank for each in group)
    repeated = len({header_key(each.header) for each in group}) < len(group)
    if components([name]) and not repeated and top != NAMED:
        for each in group:
            each.notes.append("added up")
        return
    best = [each for each in group if each.rank == top]
    means = [each for each in best if each.meaning and each.meaning.mean]
    if len(means) == 1:
        best, means[0].unit = means, means[0].unit or next((each.unit for each in group if each.unit), None)
    elif column.holds != "number":
        best = best[:1]
    alike = len({each.meaning.words for each in best if each.meaning}) == 1
    if len(best) > 1 and column.unit == "MPa" and alike and top != NAMED:
        for each in best:
            each.notes.append("a replicate")
    elif len(best) > 1 and all(np.array_equal(each.cells, best[0].cells) for each in best):
        best = best[:1]
    elif len(best) > 1:
        rivals = " and ".join(f"{each.header!r} (column {each.letter})" for each in best[:2])
        if repeated:
            raise InputError(f"{rivals} are both {name}; rename or remove one")
        raise UnsettledError(
            f'{rivals} are both {name}; set one aside with --map "{best[1].header}=keep"',
            "map",
            headers=tuple(each.header for each in best),
        )
    for each in group:
        if not any(each is chosen for chosen in best):
            each.set_aside()


def _find_new_materials(fields: list[Field], reading: Reading) -> None:
    """A mix that lacked its by-product would mislead every forecast. The site's first reading stands."""
    on_record = {seen["column"] for seen in reading.seen.values()}
    for each in fields:
        if each.meaning or each.use != UNMAPPED or holds_words(each):
            continue
        name = headers.own_name(each.header, "concrete").removesuffix("_own")
        mass = name if components([name]) else f"{name}_kg_m3"
        known = [(other.name, other.cells) for other in fields if components([other.name])]
        if not components([mass]) or mass in dict(known):
            continue
        earlier = reading.seen.get(header_key(each.header), {}).get("column")
        if earlier in (None, mass) and (
            mass in on_record or (mass == name and completes_the_mix(each.cells, known))
        ):
            each.become(mass, "concrete")
            each.notes.append("a further component")


def _name_the_rest(fields: list[Field], kind: Kind, reading: Reading, own_inputs: Collection[str]) -> None:
    taken = {each.name for each in fields if each.column}
    for each in fields:
        if each.column or each.use == "ignored":
            continue
        base = headers.own_name(each.header, kind)
        mass = base.removesuffix("_own")
        if each.use == INPUT and is_input(mass, kind) and mass not in taken:
            each.become(mass, kind)
        else:
            names: Iterator[str] = (base if turn == 1 else f"{base}_{turn}_own" for turn in count(1))
            # A column keeps its name, even if day28 has since learned the word.
            earlier = reading.seen.get(header_key(each.header), {}).get("column", "")
            names = chain([earlier] if headers.is_free(earlier, kind) else [], names)
            each.name = next(name for name in names if name not in taken)
            if each.name in own_inputs and each.rank < MAPPED:
                each.use = INPUT
        taken.add(each.name)
        if each.use == INPUT and holds_words(each):
            raise InputError(f"{each.header!r} holds words, and an input must be numbers; code it as 0 and 1")
