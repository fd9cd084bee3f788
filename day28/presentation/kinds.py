"""What pages and reports show differently for a cement plant and for a concrete lab."""

from dataclasses import dataclass, replace

from day28.domain.production import Practice


@dataclass(frozen=True)
class StudyWords:
    title: str
    published: str
    real_use: str
    real_use_means: str
    real_use_impossible: str


@dataclass(frozen=True)
class TestingWords:
    """How a model is tested on results that it never saw. `by_day` and `own` name tables' columns."""

    protocol: str
    refits: str
    by_day: str
    day_heading: str
    own: str
    own_axis: str
    adapts: str
    curve: str


@dataclass(frozen=True)
class SampleWords:
    """`day` is what scores by day are grouped on. Without a `day_scale`, each of those days has a tick."""

    one: str
    many: str
    title: str
    taken: str
    place: str
    day: str
    day_title: str
    day_scale: dict[str, str] | None = None


@dataclass(frozen=True)
class RunWords:
    """What a run counts: the rows on record, and what waits for a result. A `count_` is a message's code."""

    stored: str
    open: str
    count_stored: str
    count_open: str
    row_heading: str


@dataclass(frozen=True)
class EntryWords:
    """`row` is what one row of the record is. `result_form` is the template of one result's fields."""

    row: str
    cells_title: str
    result_form: str
    hint: str = ""


@dataclass(frozen=True)
class KindShown:
    run: RunWords
    samples: SampleWords
    entry: EntryWords
    day_axis: str
    testing: TestingWords
    study: StudyWords
    own_settings: tuple[str, ...]


_CEMENT = KindShown(
    run=RunWords("samples", "samples", "summary.samples", "summary.samples", row_heading="Sample"),
    own_settings=("retrain_days", "swarm", "shifts"),
    samples=SampleWords(
        one="sample",
        many="samples",
        title="Samples",
        taken="sampled",
        place="plant",
        day="stage",
        day_title="Results known up to day",
    ),
    entry=EntryWords(row="sample", cells_title="Results", result_form="result_by_column.html"),
    day_axis="Days since sampling",
    testing=TestingWords(
        protocol="Each sample was forecast by a model that knew only what the lab knew before it was taken, "
        "on day 0 and again as each early strength arrived.",
        refits="The model was refitted every {days} days.",
        by_day="stage",
        day_heading="Day",
        own="results",
        own_axis="Own 28-day results",
        adapts="It is fine-tuned as results arrive, "
        "and gives way to the site's own model once that does better on unseen results.",
        curve="Each site was treated as new, with more and more of its own results, "
        "and tested on the same later samples, at every stage.",
    ),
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
    run=RunWords("tests", "mixes", "summary.tests", "summary.mixes", row_heading="Mix, kg/m³"),
    own_settings=("specimen",),
    samples=SampleWords(
        one="batch",
        many="batches",
        title="Strength tests",
        taken="cast",
        place="lab",
        day="age",
        day_title="Age, days",
        day_scale={"type": "log", "dtick": "D2"},
    ),
    entry=EntryWords(
        row="test",
        cells_title="This test",
        result_form="result_by_age.html",
        hint="Enter each specimen of a set by itself: all of them count.",
    ),
    day_axis="Age, days",
    testing=TestingWords(
        protocol="Each mix was forecast, at all its ages, by a model that had seen none of its results.",
        refits="",
        by_day="age",
        day_heading="Days",
        own="mixes",
        own_axis="Own mixes",
        adapts="It is refitted as results arrive, and learns from them how far to trust the sources.",
        curve="Each site was treated as new, with more and more of its own mixes, "
        "and tested on the same other mixes.",
    ),
    study=StudyWords(
        title="the weighted transfer paper's experiments",
        published="The published figures come from the authors' own data.",
        real_use="Real use: whole mixes held out",
        real_use_means="Real use forecasts each mix, at all its ages, "
        "with a model that saw none of its results.",
        real_use_impossible="Real use was not run: there are too few mixes to hold any out.",
    ),
)
_POURS = replace(
    _CONCRETE,
    run=RunWords("tests", "pours", "summary.tests", "pour_models.pours", row_heading="Pour"),
    samples=replace(_CEMENT.samples, one="pour", many="pours", title="Pours", taken="cast", place="lab"),
    entry=replace(_CONCRETE.entry, row="specimen", cells_title="This specimen's record"),
    day_axis="Days since casting",
    testing=replace(
        _CEMENT.testing,
        protocol="Each pour was forecast by a model that knew only what the lab knew before it was cast, "
        "as cast and again with each early result. The rivals are the trade's own rules.",
    ),
)
KINDS: dict[Practice, KindShown] = {"cement": _CEMENT, "concrete": _CONCRETE, "pours": _POURS}
WITH_POURS: dict[Practice, KindShown] = KINDS | {"concrete": _POURS}
"""The words of a site that tests production, and no trial mixes."""
