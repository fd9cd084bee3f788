"""What pages and reports show differently for a cement plant and for a concrete lab."""

from dataclasses import dataclass

from day28.domain.columns import Kind


@dataclass(frozen=True)
class StudyWords:
    title: str
    published: str
    real_use: str
    real_use_means: str
    real_use_impossible: str


@dataclass(frozen=True)
class KindShown:
    day_axis: str
    study: StudyWords


_CEMENT = KindShown(
    day_axis="Days since sampling",
    study=StudyWords(
        title="the TF-XGBoost paper's experiments",
        published="The published figures come from the authors' own data, "
        "and most are worked out from the percentages in their text.",
        real_use="Real use: forward in time",
        real_use_means="Real use forecasts each sample from what the lab knew before it was taken, "
        "with the sample's early strengths in.",
        real_use_impossible="Real use was not run: "
        "the history is too short to wait 28 days and still have results to test.",
    ),
)
_CONCRETE = KindShown(
    day_axis="Age, days",
    study=StudyWords(
        title="the weighted transfer paper's experiments",
        published="The published figures come from the authors' own data.",
        real_use="Real use: whole mixes held out",
        real_use_means="Real use forecasts each mix, at all its ages, "
        "with a model that saw none of its results.",
        real_use_impossible="Real use was not run: there are too few mixes to hold any out.",
    ),
)
KINDS: dict[Kind, KindShown] = {"cement": _CEMENT, "concrete": _CONCRETE}
