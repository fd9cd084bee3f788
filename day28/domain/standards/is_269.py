"""What IS 269 requires of each result of an ordinary Portland cement."""

from day28.domain.standards.designations import Designation
from day28.domain.standards.requirement import Limit, Unsourced, required
from day28.domain.standards.tables import Standard

_AGES = (28, 3, 7)
_STRENGTH: dict[float, tuple[float, ...]] = {33: (33, 16, 22), 43: (43, 23, 33), 53: (53, 27, 37)}
_CHEMISTRY_53 = {"so3_pct": 3.5, "mgo_pct": 6.0, "loi_pct": 4.0, "cl_pct": 0.10}
_CHEMISTRY_OF_OTHERS = _CHEMISTRY_53 | {"loi_pct": 5.0}


def requirements(standard: Standard, cement: Designation | None) -> list[Limit]:
    grade = cement.strength_mpa if cement else 0
    strengths = zip(_AGES, _STRENGTH.get(grade, (None,) * 3), strict=True)
    limits = [required(standard, f"compressive_{age}d_mpa.min", mpa) for age, mpa in strengths]
    limits += [
        required(standard, "initial_set_min.min", 30),
        required(standard, "final_set_min.max", 600),
        required(standard, "blaine_m2_kg.min", 225),
        required(standard, "soundness_mm.max", 10),
    ]
    if grade == 53:
        return limits + [required(standard, f"{name}.max", most) for name, most in _CHEMISTRY_53.items()]
    return limits + [
        required(standard, f"{name}.max", Unsourced(most), need="once confirmed")
        for name, most in _CHEMISTRY_OF_OTHERS.items()
    ]
