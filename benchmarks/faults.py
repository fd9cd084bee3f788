"""Kills runs at random moments, or fills their disk, and checks what is left. See docs/operation.md.

    python -m benchmarks.faults [--kills 50] [--full-disks 10] [--seed 0] [--fleet]

A simulated plant loads its workbook day by day. Each day's run is a forked process that meets one fault,
and another process then looks at what it left. Needs fork, so not Windows.
"""

import argparse
import importlib
import itertools
import logging
import os
import pickle
import random
import resource
import signal
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from day28.evaluation.simulator import workbook_on
from day28.operations.data.ingest import ReadOptions, ingest, read_files
from day28.operations.forecasting.champion import load_champion
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.sites.features import build_features, site_features
from day28.operations.sites.open_samples import open_samples
from day28.operations.training.train import train
from day28.storage import ledger, registry, results
from day28.storage.environment import confine_frameworks
from day28.storage.fleet_settings import FleetSettings
from day28.storage.model_files import is_sound
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.fleet import servers
from tests.plants import QUICK, day, plant

SITE, FIRST_DAY = "plant", 52
# Imported once, so that each forked run starts at its work.
FRAMEWORKS = (
    *(
        "bentoml",
        "feast",
        "great_expectations",
        "ibis.backends.duckdb",
        "torch._dynamo",
        "xgboost",
        "lightgbm",
    ),
    *("day28.features.store", "day28.models.cement.tf_xgboost", "day28.validation.checks"),
)
STEPS = ("ingest", "features", "training", "forecast")
# A transaction is over too soon for a timer, so these kills come at a statement or after the commit.
TRANSACTIONS = {"storing results": "ingest", "promotion": "training", "issuing": "forecast"}


@dataclass(frozen=True)
class Fault:
    """`share` is how far into its place a kill comes, or decides the room left on the disk."""

    place: str = ""
    share: float = 0.0
    full_disk: bool = False


@dataclass
class Plant:
    folder: Path
    settings: FleetSettings
    samples: pd.DataFrame

    def workspace(self) -> Workspace:
        return Workspace(self.folder / "workspace", self.settings)

    def workbook(self, number: int) -> pd.DataFrame:
        return workbook_on(self.samples, day(number).date(), delays=False)


def forked(work: Callable[[Callable[[Any], None]], None]) -> tuple[int, list[Any]]:
    """The exit code of `work` in a child process, and what it had told by the time it ended."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            work(lambda news: os.write(writing, pickle.dumps(news)))
            os._exit(0)
        except BaseException:
            os.write(writing, pickle.dumps(("error", traceback.format_exc())))
            os._exit(1)
    os.close(writing)
    told = []
    with os.fdopen(reading, "rb") as pipe:
        while pipe.peek(1):
            told.append(pickle.load(pipe))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), told


def die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def run(site: Plant, number: int, fault: Fault, usual: dict[str, Any], tell: Callable[[Any], None]) -> None:
    """One day's work. Each step that ends tells its CPU time and its count of writes: its acknowledgement."""
    workspace, now, writes, last_write = site.workspace(), day(number), 0, -1

    def on_write() -> None:
        nonlocal writes
        if writes == last_write:
            die()
        writes += 1

    @sa.event.listens_for(sa.Engine, "before_cursor_execute")
    def before_statement(_connection: Any, _cursor: Any, statement: str, *_rest: Any) -> None:
        if statement.startswith(("INSERT", "UPDATE")):
            on_write()

    @contextmanager
    def watched_write(write: Any = workspace.write) -> Iterator[sa.Connection]:
        with write() as connection:
            yield connection
            on_write()
        on_write()

    workspace.write = watched_write
    steps = {
        "ingest": lambda: ingest(
            workspace, SITE, read_files(workspace, SITE, [site.folder / "lab.csv"], ReadOptions()), now, QUICK
        ),
        "features": lambda: build_features(workspace, get_site(workspace, SITE)),
        "training": lambda: train(workspace, SITE, now),
        "forecast": lambda: issue_forecasts(workspace, SITE, now),
    }
    for name, step in steps.items():
        began, writes = time.process_time(), 0
        if fault.full_disk and fault.place == name:
            resource.setrlimit(resource.RLIMIT_FSIZE, (int(2 ** (8 + 9 * fault.share)),) * 2)
        elif fault.place == name:
            # Left unhandled, this signal ends the process as SIGKILL does, even inside a library's C code.
            signal.setitimer(signal.ITIMER_PROF, 0.001 + fault.share * usual[name][0])
        elif TRANSACTIONS.get(fault.place) == name:
            last_write = int(fault.share * usual[name][1])
        step()
        tell((name, (time.process_time() - began, writes)))
        if not fault.full_disk and name in (fault.place, TRANSACTIONS.get(fault.place)):
            die()


def inspect(site: Plant, days: set[int], finished: bool) -> tuple[int, int, int]:
    """Asserts that the record is that of one of `days`. Returns that day, the trainings and the forecasts."""
    workspace = site.workspace()
    stored = get_site(workspace, SITE)
    with workspace.read() as connection:
        history, samples = results.history(connection, stored), results.samples(connection, stored)
        versions, decisions = (
            registry.versions(connection, stored, target=stored.target),
            registry.decision_log(connection, stored, target=stored.target),
        )
        issued = ledger.entries(connection, stored, target=stored.target, with_inputs=True)

    table = samples.reset_index(drop=True)
    held = [
        each for each in days if table.equals(site.workbook(each).dropna(axis=1, how="all")[table.columns])
    ]
    assert held, "the record is neither the last acknowledged workbook nor the new one"
    assert len(history) == site.workbook(held[0]).count().sum(), "a result is missing or stored twice"
    assert not issued.astype({"inputs": str}).duplicated(["sample_key", "model", "inputs"]).any()

    trainings = Counter(version.evidence.run for version in versions)
    assert min(trainings.values()) >= 2 and len(decisions) == len(versions), "a training is half stored"
    assert stored.champion == versions[0].evidence.winner
    assert all(is_sound(workspace, version) for version in versions), "a stored model is damaged"
    champion = load_champion(workspace, stored)
    assert champion.model.forecast(samples.tail(3), 0.9).forecast_mpa.min() > 20
    if finished:
        # A new model passes over old samples whose 28-day test was skipped.
        waiting = open_samples(stored, samples)
        recent = waiting.index[waiting["date"] > waiting["date"].max() - pd.Timedelta(days=60)]
        assert set(recent) <= set(issued.loc[issued["model"] == stored.champion, "sample_key"])
        assert len(recent) > 20 and set(waiting.index) <= set(issued["sample_key"])
        features = site_features(workspace, stored)
        for served in (features.online(samples.index.tolist()), features.as_of(day(held[0]))):
            pd.testing.assert_frame_equal(served, samples[served.columns], check_names=False)
    return held[0], len(trainings), len(issued)


def suffer(site: Plant, faults: list[Fault]) -> Counter[str]:
    """A clean run, one run for each fault, and a clean run that must finish the work."""
    outcomes: Counter[str] = Counter()
    usual: dict[str, Any] = {}
    state = (FIRST_DAY, 0, 0)
    for number, fault in enumerate([Fault(), *faults, Fault()], FIRST_DAY):
        site.workbook(number).to_csv(site.folder / "lab.csv", index=False)
        code, told = forked(partial(run, site, number, fault, usual))
        done = dict(told)
        error = done.pop("error", "")
        killed = code in (-signal.SIGKILL, -signal.SIGPROF)
        assert fault.full_disk or (killed if fault.place else code == 0), f"{fault}: {code}\n{error}"
        usual |= done

        days = {number} if "ingest" in done else {state[0], number}
        _, seen = forked(lambda tell, days=days, code=code: tell(("state", inspect(site, days, code == 0))))
        assert seen[0][0] == "state", f"after {fault}:\n{seen[0][1]}"
        before, state = state, seen[0][1]
        assert state[1] - before[1] in ({1} if "training" in done else {0, 1}), "a training was lost"
        assert state[2] >= before[2] + ("forecast" in done), "issued forecasts were lost"
        if fault.place:
            interrupted = TRANSACTIONS.get(fault.place, fault.place) not in done or (fault.full_disk and code)
            kind = "full disk" if fault.full_disk else "kill"
            outcomes[f"{kind} {'during' if interrupted else 'just after'} {fault.place}"] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--full-disks", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fleet", action="store_true", help="on PostgreSQL, Redis and a bucket")
    options = parser.parse_args()

    luck, places = random.Random(options.seed), [*TRANSACTIONS, *STEPS]
    faults = [
        Fault(place, luck.random()) for place in itertools.islice(itertools.cycle(places), options.kills)
    ]
    faults += [Fault(STEPS[each % len(STEPS)], luck.random(), True) for each in range(options.full_disks)]
    luck.shuffle(faults)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = FleetSettings(**(stack.enter_context(servers.stores(folder)) if options.fleet else {}))
        site = Plant(folder, settings, plant(FIRST_DAY + len(faults) + 2))
        confine_frameworks(site.workspace())
        for name in FRAMEWORKS:
            importlib.import_module(name)
        warnings.simplefilter("ignore")
        logging.disable()
        if bucket := site.workspace().bucket:
            bucket.create()
        outcomes = suffer(site, faults)
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:3} {outcome}")
    print(f"{len(faults)} faults: no acknowledged result lost or doubled, and a champion answered after each")


if __name__ == "__main__":
    main()
