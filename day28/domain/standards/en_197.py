"""What EN 197-1 and EN 197-5 require of a cement."""

from dataclasses import replace
from typing import Any

from day28.domain.kinds import CEMENT
from day28.domain.messages import Message
from day28.domain.standards.designations import Designation
from day28.domain.standards.requirement import GYPSUM, Limit, Proviso, Unsourced, required
from day28.domain.standards.tables import EN_197_5, Standard

# A pair is the characteristic value and the limit for a single result.
_Pair = tuple[float | None, float | None]

_EARLY = {
    "32.5 L": (7, (12, 10)), "32.5 N": (7, (16, 14)), "32.5 R": (2, (10, 8)),
    "42.5 L": (7, (16, 14)), "42.5 N": (2, (10, 8)), "42.5 R": (2, (20, 18)),
    "52.5 L": (2, (10, 8)), "52.5 N": (2, (20, 18)), "52.5 R": (2, (30, 28)),
}  # fmt: skip
_LEAST_28D = {32.5: (32.5, 30), 42.5: (42.5, 40), 52.5: (52.5, 50)}
_MOST_28D = {32.5: 52.5, 42.5: 62.5}
_INITIAL_SET = {32.5: (75, 60), 42.5: (60, 50), 52.5: (45, 40)}
_CLINKER = {
    "I": (95, 100), "II/A": (80, 94), "II/A-D": (90, 94), "II/A-M": (80, 88), "II/B": (65, 79),
    "II/C": (50, 64), "III/A": (35, 64), "III/B": (20, 34), "III/C": (5, 19), "IV/A": (65, 89),
    "IV/B": (45, 64), "V/A": (40, 64), "V/B": (20, 38), "VI": (35, 49),
}  # fmt: skip
_CONSTITUENTS = {
    "S": "slag_pct", "D": "silica_fume_pct", "P": "pozzolan_pct", "Q": "calcined_clay_pct",
    "V": "fly_ash_pct", "W": "fly_ash_pct", "L": "limestone_pct", "LL": "limestone_pct",
}  # fmt: skip
_ALWAYS_ALLOWED = {"CEM III": "S", "CEM IV": "DPQV", "CEM V": "SPQV", "CEM VI": "S"}
_MINOR_PCT = 5
_USUAL_GYPSUM = 0.06


def requirements(standard: Standard, cement: Designation | None) -> list[Limit]:
    """Without a designation, the limits that depend on it are asked for."""
    grade, unknown = cement.strength_mpa if cement else 0, (None, None)
    age, early = _EARLY.get(f"{grade} {cement.early if cement else ''}", (2, unknown))

    def pair(column: str, side: str, values: _Pair, **more: Any) -> list[Limit]:
        counted = not column.startswith("compressive_")
        return [
            required(standard, f"{column}.characteristic_{side}", values[0], by_attributes=counted, **more),
            required(standard, f"{column}.{side}", values[1], **more),
        ]

    limits = pair(CEMENT.target.column, "min", _LEAST_28D.get(grade, unknown))
    if grade in _MOST_28D:
        limits.insert(1, required(standard, f"{CEMENT.target.column}.characteristic_max", _MOST_28D[grade]))
    limits += pair(f"compressive_{age}d_mpa", "min", early)
    limits += pair("initial_set_min", "min", _INITIAL_SET.get(grade, unknown))
    limits.append(required(standard, "soundness_mm.max", 10))
    limits += [_eased(each, cement) for each in pair("so3_pct", "max", _so3(cement) if cement else unknown)]
    family = cement.family if cement else ""
    limits.append(required(standard, "cl_pct.max", 0.10, declarable=2.0 if family == "CEM III" else None))
    if family in ("CEM I", "CEM III"):
        limits += [
            required(standard, f"{column}.characteristic_max", 5.0, by_attributes=True)
            for column in ("loi_pct", "insoluble_residue_pct")
        ]
    return limits + (_composition(standard, cement) if cement else [])


def _so3(cement: Designation) -> _Pair:
    kind = (cement.family, cement.subtype)
    if kind == ("CEM III", "C") or (kind == ("CEM II", "B") and cement.additions == ("T",)):
        return 4.5, 5.0
    if cement.family == "CEM III":
        return 4.0, 4.5
    if cement.family == "CEM VI":
        return Unsourced(4.0), Unsourced(4.5)
    least = 3.0 if cement.sulfate_resisting and cement.family in ("CEM I", "CEM IV") else 3.5
    if cement.strength_mpa == 42.5 and not cement.early:
        return None, least + 1
    high = cement.strength_mpa > 42.5 or (cement.strength_mpa == 42.5 and cement.early == "R")
    return least + 0.5 * high, least + 0.5 + 0.5 * high


def _eased(so3: Limit, cement: Designation | None) -> Limit:
    single = 0.0 if so3.by_attributes else 0.5
    if cement is None or so3.value is None:
        return so3
    if cement.subtype == "B" and {"M", "T"} <= set(cement.additions):
        return replace(so3, declarable=4.5 + single)  # with over 20% of burnt shale
    if cement.standard is EN_197_5 and so3.value < 4.0 + single:
        doubt = Message("standards.en_197_5_may_allow", percent=4.0 + single)
        return replace(so3, proviso=Proviso(4.0 + single, doubt))
    return so3


def _composition(standard: Standard, cement: Designation) -> list[Limit]:
    name = cement.family.removeprefix("CEM ") + (f"/{cement.subtype}" if cement.subtype else "")
    clinker = _CLINKER.get(f"{name}-{''.join(cement.additions[:1])}") or _CLINKER.get(name)
    if not clinker:
        return []
    named = [code for code in cement.additions if code != "M"]
    ranges: dict[str, tuple[float, float]] = {"clinker_pct": clinker, "silica_fume_pct": (0, 10)}
    if named or cement.family not in ("CEM II", "CEM VI"):
        codes = [*named, *_ALWAYS_ALLOWED.get(cement.family, "")]
        # Calcined clay is a pozzolan, and many labs log it as one.
        allowed = {_CONSTITUENTS.get(code) for code in codes + ["P"] * ("Q" in codes)}
        ranges |= {column: (0, _MINOR_PCT) for column in _CONSTITUENTS.values() if column not in allowed}
    only = "S" if cement.family == "CEM III" else "".join(cement.additions) * (cement.family == "CEM II")
    if only in _CONSTITUENTS:
        ranges[_CONSTITUENTS[only]] = (100 - clinker[1], min(100 - clinker[0], 10 if only == "D" else 100))
    if standard is EN_197_5 and "limestone_pct" not in ranges:
        ranges["limestone_pct"] = (6 if named else 0, 20)

    limits = []
    doubt = Message("standards.gypsum_not_logged")
    for column, (least, most) in ranges.items():
        easier = Proviso(least * (1 - _USUAL_GYPSUM), doubt, GYPSUM)
        share: dict[str, Any] = {"need": "where logged", "without_gypsum": True}
        limits += [required(standard, f"{column}.min", least, proviso=easier, **share)] * (least > 0)
        limits += [required(standard, f"{column}.max", most, **share)] * (most < 100)
    return limits
