"""A simulated lab that knows the truth, and does to its workbook what people do."""

import copy
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

from day28.operations.data import quarantine
from day28.operations.data.questions import answer, open_questions
from day28.operations.data.undo import undo
from day28.storage.sites import get_site
from tests.labs import load, stored

CHEMISTRY = {
    "blaine_m2_kg": (360, 400, 0),
    "so3_pct": (2.6, 3.2, 1),
    "loi_pct": (1.5, 3, 2),
    "mgo_pct": (0.7, 1.2, 1),
}
STRENGTHS = {
    "compressive_2d_mpa": (2, 26, 32),
    "compressive_7d_mpa": (7, 42, 48),
    "compressive_28d_mpa": (28, 54, 60),
}
RECIPES = {"C25/30": (290, 180, 1850), "C30/37": (340, 175, 1810), "C35/45": (390, 165, 1780)}
MASSES = ("cement_kg_m3", "water_kg_m3", "fine_aggregate_kg_m3")
NUMBERINGS = ("unique", "restarting", "none")
STEPS = (
    *("work", "mistype", "correct", "misname", "move", "empty", "delete", "sort", "rename", "split"),
    *("archive", "export_window", "older_copy", "type_sample", "type_result", "undo"),
)


class Lab:
    """`samples` is the truth. A sample's `_file` holds it, unless it is archived or only typed in so far."""

    def __init__(self, workspace, seed):
        self.workspace, self.rng, self.log = workspace, random.Random(seed), []
        self.kind, self.numbering = ("cement", "concrete")[seed % 2], NUMBERINGS[seed // 2 % 3]
        self.date = "sampled_at" if self.kind == "cement" else "cast_at"
        self.measured = [*CHEMISTRY, *STRENGTHS] if self.kind == "cement" else ["strength_mpa"]
        self.now, self.samples, self.count = datetime(2026, 1, 5, 20, tzinfo=UTC), [], 0
        self.names, self.copies, self.asked = ["lab.csv"], [], Counter()
        for _ in range(self.rng.randint(6, 9)):
            self.pass_time()
        self.save()

    def play(self, steps):
        for _ in range(steps):
            step = self.rng.choice(STEPS)
            self.log.append(step)
            getattr(self, step)()
            self.check()
            if self.rng.random() < 0.7:
                self.answer_all()
        self.answer_all()

    # What the lab does.

    def work(self):
        self.pass_time()
        self.save()

    def mistype(self):
        sample, name = self.any_cell()
        right, sample[name] = sample[name], self.rng.choice([9999, round(sample[name] * 1.04, 1)])
        self.save(with_work=True)
        self.check()
        sample[name] = right
        self.save(with_work=True)

    def correct(self):
        sample, name = self.any_cell()
        sample[name] = round(sample[name] * self.rng.uniform(0.95, 1.05), 2)
        self.save(with_work=True)

    def misname(self):
        """An id, a date or a weighed mass is put right."""
        sample = self.rng.choice(self.inner())
        what = self.rng.choice([name for name in ("sample_id", self.date, "water_kg_m3") if name in sample])
        self.log.append(what)
        change = {"sample_id": "x", self.date: -timedelta(days=1), "water_kg_m3": 3}[what]
        sample[what] += change
        self.save()

    def move(self):
        sample, name = self.any_cell()
        others = [each for each in self.inner() if each["_file"] == sample["_file"] and name not in each]
        if others := [each for each in others if self.is_due(each, name)]:
            self.rng.choice(others)[name] = sample.pop(name)
        self.save()

    def empty(self):
        sample, name = self.any_cell()
        sample["_never"] = {*sample["_never"], name}
        del sample[name]
        self.save(with_work=True)

    def delete(self):
        """Not the end of an older file, which nothing tells from the point where it was split off."""
        ends = {
            each["_file"]: each[self.date] for each in sorted(self.samples, key=lambda each: each[self.date])
        }
        current = len(self.names) - 1
        gone = self.rng.choice(
            [
                each
                for each in self.inner()
                if each["_file"] == current or each[self.date] < ends[each["_file"]]
            ]
        )
        self.samples = [each for each in self.samples if each is not gone]
        self.save(with_work=True)

    def sort(self):
        self.rng.shuffle(self.samples)
        self.save(with_work=True)

    def rename(self):
        self.names[-1] = f"lab {len(self.log)}.csv"
        self.work()

    def split(self):
        """The older half goes to a file of its own."""
        rows = sorted(self.in_file(len(self.names) - 1), key=lambda each: each[self.date])
        if len(rows) >= 12:
            self.names.append(self.names[-1])
            self.names[-2] = f"older {len(self.log)}.csv"
            for sample in self.samples:
                is_newer = sample["_file"] == len(self.names) - 2 and sample[self.date] > rows[5][self.date]
                sample["_file"] = len(self.names) - 1 if is_newer else sample["_file"]
        self.save()

    def archive(self):
        rows = sorted(self.in_file(0), key=lambda each: each[self.date])
        for sample in rows if len(rows) >= 10 else ():
            if sample[self.date].date() <= rows[1][self.date].date():
                sample["_file"] = "archived"
        self.save(with_work=True)

    def export_window(self):
        self.work()
        since = self.now.replace(tzinfo=None) - timedelta(days=self.rng.randint(5, 30))
        rows = [each for each in self.samples if isinstance(each["_file"], int) and each[self.date] > since]
        if rows:
            self.load(self.table(rows), "export.csv")

    def older_copy(self):
        """It comes from a drawer, once all is settled, and must change nothing that was corrected since."""
        self.answer_all()
        name, table, numbers = self.rng.choice(self.copies[-3:])
        if numbers <= {each["_number"] for each in self.samples}:
            self.load(table, name)

    def type_sample(self):
        """Today's sample is typed in with its date alone, and reaches the workbook later, with its time."""
        self.pass_time()
        self.save()
        self.answer_all()
        sample = self.new_sample()
        taken, sample["_file"] = sample[self.date], "typed"
        sample[self.date] = taken.replace(hour=0)
        values = {name: value for name, value in sample.items() if not name.startswith("_")}
        quarantine.add_sample(self.workspace, self.site, values, self.now)
        self.check()
        sample["_file"], sample[self.date] = len(self.names) - 1, taken.replace(hour=14)
        self.work()

    def type_result(self):
        """The workbook gets the same result a day later."""
        self.save()
        self.answer_all()
        self.now += timedelta(days=3)
        for sample in self.inner():
            if due := [name for name in self.measured if name not in sample and self.is_due(sample, name)]:
                key = next(key for key, row in self.record().items() if row == self.row(sample))
                sample[due[0]] = self.value(due[0])
                quarantine.enter_results(self.workspace, self.site, key, {due[0]: sample[due[0]]}, self.now)
                self.check()
                break
        self.work()

    def undo(self):
        sample, name = self.any_cell()
        truth = copy.deepcopy(self.samples)
        sample[name] += 0.5
        self.new_sample()["_file"] = sample["_file"]
        loads = self.load(self.table(self.in_file(sample["_file"])), self.names[sample["_file"]]).loads
        self.samples = truth
        for load_id in loads:
            undo(self.workspace, self.site, load_id, self.now)

    # What must hold.

    def check(self):
        assert self.is_true_or_asked(), self.story()

    def is_true_or_asked(self):
        record, questions = self.record(), open_questions(self.workspace, self.site)
        in_question = {key for question in questions for key in question.samples}
        truth = Counter(map(self.row, self.samples))
        if Counter(row for key, row in record.items() if key not in in_question) - truth:
            return False
        rows_held = sum(len(question.samples) or 1 for question in questions)
        return (truth - Counter(record.values())).total() <= rows_held

    def answer_all(self):
        """Some answer must be the true one. The others are undone."""
        while questions := open_questions(self.workspace, self.site):
            question = questions[0]
            self.asked[question.topic] += 1
            for choice in sorted((option.name for option in question.choices), key=_likeliest):
                report = answer(self.workspace, self.site, question.id, choice, self.now)
                if not report.questions and self.is_true_or_asked():
                    self.log.append(f"[{question.topic}: {choice}]")
                    break
                for load_id in reversed(report.loads):
                    undo(self.workspace, self.site, load_id, self.now)
            else:
                raise AssertionError(f"no answer is right: {question}\n{self.story()}")

    def story(self):
        record, truth = Counter(self.record().values()), Counter(map(self.row, self.samples))
        lines = [f"{self.kind}, ids {self.numbering}: {', '.join(self.log)}"]
        lines += [f"only on record: {dict(row)}" for row in record - truth]
        lines += [f"only in truth:  {dict(row)}" for row in truth - record]
        return "\n".join([*lines, *(str(each.text) for each in open_questions(self.workspace, self.site))])

    def record(self):
        rows = stored(self.workspace).to_dict("index")
        return {key: self.row({name: v for name, v in row.items() if v == v}) for key, row in rows.items()}

    def row(self, sample):
        """An impossible value is in quarantine."""
        cells = [
            (name, value) for name, value in sample.items() if name[0] != "_" and value not in (9999, None)
        ]
        return tuple(sorted((name, float(v) if isinstance(v, int | float) else str(v)) for name, v in cells))

    # The lab's routine.

    @property
    def site(self):
        return get_site(self.workspace, "lab")

    def pass_time(self):
        self.now += timedelta(days=self.rng.randint(3, 8))
        for sample in (each for each in self.samples if isinstance(each["_file"], int)):
            for name in self.measured:
                if name not in sample and self.is_due(sample, name):
                    sample[name] = self.value(name)
        for _ in range(self.rng.randint(1, 3)):
            self.new_sample()

    def new_sample(self):
        self.count += 1
        sample = {"_number": self.count, "_file": len(self.names) - 1, "_never": set()}
        if self.numbering != "none":
            sample["sample_id"] = f"S{self.count if self.numbering == 'unique' else self.count % 7}"
        sample[self.date] = datetime(*self.now.timetuple()[:3])
        if self.kind == "cement":
            sample |= {
                "mill": self.rng.choice(["M1", "M2"]),
                **{name: self.value(name) for name in CHEMISTRY},
            }
        else:
            product = self.rng.choice(list(RECIPES))
            sample |= {"product": product, **dict(zip(MASSES, RECIPES[product], strict=True)), "age_days": 28}
        self.samples.append(sample)
        return sample

    def value(self, name):
        if name in CHEMISTRY:
            low, high, digits = CHEMISTRY[name]
            return round(self.rng.uniform(low, high), digits)
        return round(self.rng.uniform(*STRENGTHS.get(name, (28, 42, 48))[1:]), 1)

    def is_due(self, sample, name):
        age = 0 if name in CHEMISTRY else STRENGTHS.get(name, (28,))[0]
        return name not in sample["_never"] and sample[self.date] + timedelta(age) <= self.now.replace(
            tzinfo=None
        )

    def in_file(self, file):
        return [each for each in self.samples if each["_file"] == file]

    def inner(self):
        """The samples in a file, but not its oldest: a file that loses those has been archived."""
        files = [self.in_file(file) for file in range(len(self.names))]
        return [
            each
            for rows in files
            for each in rows
            if each[self.date].date() > min(row[self.date] for row in rows).date()
        ]

    def any_cell(self):
        while not (
            cells := [
                (each, name)
                for each in self.samples
                for name in self.measured
                if name in each and isinstance(each["_file"], int)
            ]
        ):
            self.work()
        return self.rng.choice(cells)

    def table(self, samples):
        ids = [] if self.numbering == "none" else ["sample_id"]
        others = ["mill"] if self.kind == "cement" else ["product", *MASSES, "age_days"]
        names = [*ids, self.date, *others, *self.measured]
        return [names, *([sample.get(name, "") for name in names] for sample in samples)]

    def save(self, with_work=False):
        if with_work and self.rng.random() < 0.5:
            self.log.append("(with work)")
            self.pass_time()
        for file, name in enumerate(self.names):
            if samples := self.in_file(file):
                self.copies.append((name, self.table(samples), {each["_number"] for each in samples}))
                self.load(self.copies[-1][1], name)

    def load(self, table, name):
        self.now += timedelta(seconds=1)
        return load(self.workspace, table, name, now=self.now)


def _likeliest(choice):
    return choice not in ("follow", "same")
