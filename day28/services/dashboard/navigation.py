"""The dashboard's sections, and the pages in each."""

from dataclasses import dataclass

from day28.domain.columns import Kind


@dataclass(frozen=True)
class Section:
    """`pages` takes each path below the site's own to its title."""

    title: str
    pages: dict[str, str]

    @property
    def first(self) -> str:
        return next(iter(self.pages))


_RESULTS = (
    Section("Today", {"": "Today"}),
    Section("Samples", {"/samples": "All samples", "/enter": "Enter results"}),
    Section(
        "Trends", {"/trends": "Results", "/charts": "Control charts", "/drift": "Drift", "/alerts": "Alerts"}
    ),
    Section("Conformity", {"/conformity": "Report", "/limits": "Limits"}),
)
_MILL = Section(
    "Mill",
    {
        "/mill": "Advice",
        "/mill/savings": "Savings",
        "/mill/trials": "Step trials",
        "/spots": "Spots by shift",
        "/silo": "Silo or lot",
        "/mill/settings": "Mill settings",
    },
)
_MIXES = Section(
    "Mixes",
    {
        "/mixes": "Overdesign",
        "/curves": "Strength curves",
        "/design": "Mix design",
        "/trials": "Next trials",
        "/materials": "Materials",
    },
)
_UPKEEP = (
    Section("Models", {"/models": "Versions", "/reasons": "What moves strength"}),
    Section(
        "Data",
        {
            "/upload": "Upload",
            "/lims": "LIMS",
            "/quarantine": "Questions and quarantine",
            "/record": "History and export",
            "/settings": "Settings",
        },
    ),
)
_SECTIONS: dict[Kind, tuple[Section, ...]] = {
    "cement": (*_RESULTS, _MILL, *_UPKEEP),
    "concrete": (*_RESULTS, _MIXES, *_UPKEEP),
}


def sections(kind: Kind) -> tuple[Section, ...]:
    return _SECTIONS[kind]
