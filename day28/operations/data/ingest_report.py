"""What a load did, for the terminal, a page or JSON."""

from dataclasses import dataclass, field
from datetime import datetime

from day28.domain.columns import Kind
from day28.domain.wording import counted
from day28.validation.table import MappedColumn

FAULTS_SHOWN = 5
_CHANGES_SHOWN = 30


@dataclass(frozen=True)
class Change:
    """A value that a load corrected or, where `new` is None, withdrew."""

    key: int
    sample: str
    column: str
    label: str
    old: str
    new: str | None
    reason: str
    place: str

    def line(self) -> str:
        new = self.new or "withdrawn" + (f": {self.reason}" if self.reason else "")
        return f"{self.sample}, {self.label}: {self.old} -> {new}" + (
            f" ({self.place})" if self.place else ""
        )


@dataclass(frozen=True)
class Option:
    name: str
    label: str


@dataclass(frozen=True)
class Question:
    """`suggested` names one of the `choices`. `samples` are the keys of the samples that it is about."""

    id: int
    topic: str
    text: str
    evidence: list[str]
    choices: list[Option]
    suggested: str
    file: str
    load: int
    asked_at: datetime
    samples: list[int]


@dataclass
class IngestReport:
    """`mapping` has the headers that are new to the site, or read otherwise than before."""

    site: str
    kind: Kind
    samples: int = 0
    new_samples: int = 0
    new_values: int = 0
    corrections: int = 0
    withdrawn: int = 0
    quarantined: int = 0
    flagged: int = 0
    loads: list[int] = field(default_factory=list)
    mapping: list[MappedColumn] = field(default_factory=list)
    unmapped: list[str] = field(default_factory=list)
    # The first few quarantined cells, each with its place and reason.
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    # How many of the site's questions wait for an answer, those of earlier loads included.
    open_questions: int = 0
    new_keys: list[int] = field(default_factory=list)
    # Nothing was stored: this is what a load would do.
    dry_run: bool = False

    @property
    def changed(self) -> bool:
        return bool(self.loads)

    def news(self) -> str:
        if not (self.new_samples or self.new_values or self.corrections or self.withdrawn):
            return "no change before an answer" if self.questions else "nothing new"
        counts = {
            f"new {self._noun}": self.new_samples,
            "new value": self.new_values,
            "correction": self.corrections,
        }
        withdrawn = f", {counted(self.withdrawn, 'value')} withdrawn" if self.withdrawn else ""
        return ", ".join(counted(count, noun) for noun, count in counts.items()) + withdrawn

    @property
    def _noun(self) -> str:
        return "sample" if self.kind == "cement" else "test"

    def lines(self) -> list[str]:
        holds = "would hold" if self.dry_run else "holds"
        total = f"{self.site} ({self.kind}) {holds} {counted(self.samples, self._noun)}"
        lines = [*self._mapping_lines(), f"{total}: {self.news()}."]
        lines += [f"  {change.line()}" for change in self.changes[:_CHANGES_SHOWN]]
        if (more := len(self.changes) - _CHANGES_SHOWN) > 0:
            listed = (
                "--json lists" if self.dry_run else f"day28 loads {self.loads[-1]} --site {self.site} lists"
            )
            lines.append(f"  and {more} more; {listed} them all")
        listing = f"day28 quarantine list --site {self.site}"
        if self.quarantined:
            lines.append(f"{counted(self.quarantined, 'value')} quarantined and not used; see {listing}")
            lines += [f"  {fault}" for fault in self.faults]
        if self.flagged:
            lines.append(
                f"{counted(self.flagged, 'unusual value')} kept and flagged; see {listing} --flagged"
            )
        if self.unmapped:
            lines.append(
                f"Not recognised, so stored but not used: {', '.join(self.unmapped)}. "
                "Say what each is with --map HEADER=COLUMN, HEADER=input or HEADER=keep."
            )
        return lines + self.notes + self.question_lines()

    def question_lines(self) -> list[str]:
        listing = f"see day28 questions --site {self.site}"
        lines = [f"  {question.text}" for question in self.questions[:FAULTS_SHOWN]]
        if asked := len(self.questions):
            what = "would be asked:" if self.dry_run else f"to answer; {listing}"
            lines.insert(0, f"{counted(asked, 'question')} {what}")
        if (earlier := self.open_questions - asked) > 0:
            lines.append(
                f"{counted(earlier, 'earlier question is', 'earlier questions are')} still open; {listing}"
            )
        return lines

    def _mapping_lines(self) -> list[str]:
        mapped = [each for each in self.mapping if each.use != "unmapped" or each.note]
        renamed = [each for each in mapped if each.header != each.column or each.note]
        lines = [
            f"  {each.header} -> {each.column or 'ignored'}" + (f" ({each.note})" if each.note else "")
            for each in renamed
        ]
        if same := [each.header for each in mapped if each not in renamed]:
            lines.append(f"  as named: {', '.join(same)}")
        return ["Columns were read as:", *lines] if lines else []
