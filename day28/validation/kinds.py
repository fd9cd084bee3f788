"""How headers and names differ between the files of a cement plant and of a concrete lab.

What is done to a whole table of one kind only is in `kind_steps`, which builds on the modules that use these.
"""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from day28.domain.columns import AGE, CEMENT_TYPE, CONSTITUENTS, STRENGTH, Kind
from day28.domain.kinds import CEMENT, CONCRETE
from day28.validation.vocabulary import FINENESS, ROW_NUMBER

YEAR = re.compile(r"(19|20)\d\d")
_SIEVES_UM = (32, 38, 45, 63, 75, 80, 90, 200)
_MESH_UM = {325: 45, 200: 75, 170: 90}


class HeaderParts(NamedTuple):
    """What a header's phrases mean, each of its numbers with its unit, its units, and its words."""

    names: set[str]
    numbers: list[tuple[float, str | None]]
    units: set[str]
    texts: tuple[str, ...]


class Naming(ABC):
    date_column: str
    product_column: str
    # Of a product that no standard in the catalogue lists.
    designation: re.Pattern[str]
    # None where each age has a strength column of its own.
    age_column: str | None = None
    strength_column: str | None = None

    @abstractmethod
    def strength_at(self, ages: list[float], parts: HeaderParts) -> str | None:
        """The column for a strength's header. `ages` are its numbers that have a unit of time, in days."""

    def fineness(self, parts: HeaderParts) -> str | None:
        """The column for a header that names a fineness or a sieve."""
        return None

    def may_be_of_another_material(self, column: str) -> bool:
        """Whether a heading such as "Clinker" above a column means that it is not the product's."""
        return False

    def is_year(self, word: str) -> bool:
        """Whether a word in a product's name is a year. 2000 may be a concrete's strength in psi."""
        return False


class _Cement(Naming):
    date_column = CEMENT.date_column
    product_column = CEMENT_TYPE
    designation = re.compile(
        r"(CEM|ЦЕМ)\s*[IV]+\b.*|P\W?[OSCFPI]\b.*|(OPC|PPC|PSC|PLC|PCC|SRC|ПЦ|CP\s?[IV]+|CP[NFCE])(?![A-Z]).*"
        r"|(TYPE|TIPO)\s+(I|V|GU|HE)[A-Z]{0,2}\b.*|\D*[3-6]2[.,]5\D*",
        re.IGNORECASE,
    )

    def strength_at(self, ages: list[float], parts: HeaderParts) -> str | None:
        names, numbers, units, _ = parts
        age = (ages or [number for number, _ in numbers] or [0])[0]
        if age != int(age) or not 0 < age < 9999 or (age == 90 and names == {"strength"} and not units):
            return None
        return f"{'flexural' if 'flexural' in names else 'compressive'}_{int(age)}d_mpa"

    def fineness(self, parts: HeaderParts) -> str | None:
        names, numbers, units, texts = parts
        if "blaine_m2_kg" in names and names <= {"blaine_m2_kg", FINENESS, "residue"}:
            return "blaine_m2_kg"
        size, unit = numbers[0] if len(numbers) == 1 else (0, None)
        # R45 is a residue and R28 a strength. R90 can be either.
        sieved = (
            unit in ("µm", "mm", "mesh") or "%" in units or (not units and size in _SIEVES_UM and size != 90)
        )
        terse = size and sieved and (not names or (names == {"strength"} and "r" in texts))
        if not terse and not (names - {ROW_NUMBER} and names <= {FINENESS, "residue", ROW_NUMBER}):
            return None
        if not numbers:
            if units & {"m²/kg", "cm²/g"}:
                return "blaine_m2_kg"
            return None if texts == ("g",) else "residue_pct" if "residue" in names or units else FINENESS
        if unit == "mesh" or "#" in texts or size == 325:
            size = _MESH_UM.get(int(size), 0)
        micrometres = round(size * 1000 if size < 1 else size)
        return f"residue_{micrometres}um_pct" if 10 <= micrometres < 1000 else None

    def may_be_of_another_material(self, column: str) -> bool:
        """The clinker's SO3 is not the cement's, though its C3S and free lime stand for the cement's."""
        return column not in ("c3s_pct", "c3a_pct", "free_lime_pct", *CONSTITUENTS)

    def is_year(self, word: str) -> bool:
        return bool(YEAR.fullmatch(word))


class _Concrete(Naming):
    date_column = CONCRETE.date_column
    product_column = "product"
    designation = re.compile(r"(GRADE\s*|[BCGHKMВМ][\s-]?)([1-9][05]|[1-7][05]0)", re.IGNORECASE)
    age_column = AGE
    strength_column = STRENGTH

    def strength_at(self, ages: list[float], parts: HeaderParts) -> str | None:
        if "flexural" in parts.names:
            return None
        # A bare number is an age or a replicate; `ages.settle_ages` tells which.
        bare = [number for number, _ in parts.numbers if number < 100 or number in (180, 365)]
        age = (ages or bare or [0])[0]
        return f"strength_{round(age, 4):g}d_mpa" if 0 < age < 9999 else STRENGTH


KINDS: dict[Kind, Naming] = {"cement": _Cement(), "concrete": _Concrete()}
DATE_COLUMNS = tuple(each.date_column for each in KINDS.values())
