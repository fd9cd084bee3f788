"""The standards that day28 knows, and the constants of their rules."""

from dataclasses import dataclass
from typing import Literal

from day28.domain.columns import Kind, describe
from day28.domain.messages import Message, Text
from day28.domain.units import units_of

StandardName = Literal[
    "EN 197-1", "EN 197-5", "GB 175", "ASTM C150", "ASTM C595", "IS 269", "ACI 318", "EN 206", "GB/T 50107"
]

_SECONDARY = Message("standards.secondary_sources")


@dataclass(frozen=True)
class Standard:
    name: str
    edition: str
    kind: Kind
    source: Text

    @property
    def title(self) -> str:
        return f"{self.name} ({self.edition})" if self.edition else self.name


EN_197 = Standard("EN 197-1", "2011", "cement", _SECONDARY)
EN_197_5 = Standard("EN 197-5", "2021", "cement", _SECONDARY)
GB_175 = Standard("GB 175", "2023", "cement", _SECONDARY)
GB_175_2007 = Standard("GB 175", "2007", "cement", _SECONDARY)
ASTM_C150 = Standard("ASTM C150", "", "cement", _SECONDARY)
ASTM_C595 = Standard("ASTM C595", "", "cement", _SECONDARY)
IS_269 = Standard("IS 269", "", "cement", _SECONDARY)
ACI_318 = Standard("ACI 318", "2019", "concrete", _SECONDARY)
ACI_301 = Standard("ACI 301", "2020", "concrete", _SECONDARY)
EN_206 = Standard("EN 206", "2013", "concrete", _SECONDARY)
GB_50107 = Standard("GB/T 50107", "2010", "concrete", _SECONDARY)
STANDARDS = {
    standard.name: standard
    for standard in (EN_197, EN_197_5, GB_175, ASTM_C150, ASTM_C595, IS_269, ACI_318, EN_206, GB_50107)
}

# EN 197-1, the acceptability constant kA by the least number of results in each band and the percentile.
KA_FROM = (20, 22, 24, 26, 28, 30, 35, 40, 45, 50, 60, 70, 80, 90, 100, 150, 200, 300, 400)
KA = {
    5: (2.40, 2.35, 2.31, 2.27, 2.24, 2.22, 2.17, 2.13, 2.09, 2.07,
        2.02, 1.99, 1.97, 1.94, 1.93, 1.87, 1.84, 1.80, 1.78),
    10: (1.93, 1.89, 1.85, 1.82, 1.80, 1.78, 1.73, 1.70, 1.67, 1.65,
         1.61, 1.58, 1.56, 1.54, 1.53, 1.48, 1.45, 1.42, 1.40),
}  # fmt: skip

# EN 197-1 by attributes: the least number of results at which 1, 2, ... of them may lie outside.
# Only the first has a source.
ACCEPTANCE_FROM = (40, 55, 70, 85, 100, 110, 124)

# GB/T 50107: λ1 and λ2, by the least number of sets.
GB_50107_FACTORS = {10: (1.15, 0.90), 15: (1.05, 0.85), 20: (0.95, 0.85)}

# ACI 301, the factor on a short record's standard deviation, by the number of tests.
ACI_301_K = {15: 1.16, 20: 1.08, 25: 1.03, 30: 1.00}

_STRENGTH = describe("strength_mpa", "concrete")
assert _STRENGTH
PSI = units_of(_STRENGTH)["psi"]
