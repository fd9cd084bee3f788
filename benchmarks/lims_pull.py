"""Pulls from a simulated LIMS with a row for each test: the first one, and those with nothing new.

    python -m benchmarks.lims_pull [--rows 1000000] [--databases sqlite postgresql mariadb]

Each pull is the whole `day28 pull` command. The first goes to SQLite, with a column for the time of change.
The site is then pointed at each database in turn, as though it had pulled the same rows from there.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from day28.domain.lims import Source
from day28.operations.lims import connecting, pulling
from day28.storage import lims
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from day28.validation.sources.session import visit
from tests.fleet.servers import Postgres
from tests.lims.databases import Lims, mariadb_server

QUERY = "SELECT * FROM results"
TESTS = {
    "SO3": (3, 0.1),
    "LOI": (2.5, 0.2),
    "CaO": (63, 0.5),
    "SiO2": (20, 0.3),
    "Al2O3": (5, 0.1),
    "Blaine": (380, 8),
    "Initial set": (160, 8),
    "Strength 2 d": (26, 1),
    "Strength 7 d": (40, 1.2),
    "Strength 28 d": (52, 1.5),
}


def simulated(rows: int) -> pd.DataFrame:
    count, noise = rows // len(TESTS), np.random.default_rng(0).normal
    times = pd.date_range(end=pd.Timestamp.now().floor("D") - pd.Timedelta(days=30), periods=count, freq="h")
    table = pd.DataFrame({"sample_id": [f"S{at:07d}" for at in range(count)], "sampled_at": times})
    table = table.assign(**{name: noise(*usual, count).round(2) for name, usual in TESTS.items()})
    table = table.melt(["sample_id", "sampled_at"], var_name="test", value_name="result")
    return table.assign(changed_at=table["sampled_at"] + pd.Timedelta(days=28))


def fill(url: str, count: int) -> None:
    database, table = Lims(url), simulated(count)
    database.fill(table[:0])
    rows = table.astype({"sampled_at": str, "changed_at": str}).to_numpy().tolist()
    with database.engine.begin() as connection:
        cursor = connection.connection.cursor()
        if url.startswith("postgresql"):
            with cursor.copy("COPY results FROM STDIN (FORMAT csv)") as copy:
                copy.write(table.to_csv(index=False, header=False))
        else:
            marks = ", ".join(["?" if url.startswith("sqlite") else "%s"] * table.shape[1])
            cursor.executemany(f"INSERT INTO results VALUES ({marks})", rows)


def timed_pull(workspace: Workspace, name: str, server: list[psutil.Process]) -> None:
    def server_seconds() -> float:
        return sum(sum(each.cpu_times()[:4]) for each in server)

    command = [Path(sys.executable).with_name("day28"), "pull", "--site", "plant"]
    started, before = time.perf_counter(), server_seconds()
    with subprocess.Popen([*command, "--workspace", workspace.root], stdout=subprocess.PIPE) as process:
        said = process.stdout.readline().decode().strip()
        process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    wall = time.perf_counter() - started
    time.sleep(0.5)  # PostgreSQL counts a session's time once that has ended.
    print(
        f"{name}: {wall:.1f} s, CPU {used.ru_utime + used.ru_stime:.1f} s + server "
        f"{server_seconds() - before:.1f} s, {used.ru_maxrss / 2**10:.0f} MB. {said}",
        flush=True,
    )


def as_if_pulled(workspace: Workspace, source: Source) -> None:
    site, now = get_site(workspace, "plant"), datetime.now(UTC)
    glance = visit(source, workspace.root, lambda session: session.glance(now))
    with workspace.write() as connection:
        lims.save(connection, site, source)
        link = lims.find(connection, site)
        terms = pulling.terms_of(connection, site, link)
        lims.update(connection, site, bookmark=link.bookmark | {"glance": asdict(glance), "terms": terms})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--databases", nargs="*", default=["sqlite", "postgresql", "mariadb"])
    asked = parser.parse_args()
    with TemporaryDirectory(prefix="lims-") as name:
        folder = Path(name)
        workspace, file = Workspace(folder / "workspace"), f"sqlite:///{folder / 'lims.db'}"
        # In a process of its own, since a child starts with its parent's peak of memory.
        with ProcessPoolExecutor(1) as other:
            other.submit(fill, file, asked.rows).result()
        source = connecting.new_source(file, QUERY, changed="changed_at")
        connecting.connect(workspace, "plant", source, datetime.now(UTC), settings={"timezone": "UTC"})
        timed_pull(workspace, "sqlite, first pull", [])
        for database in asked.databases:
            with ExitStack() as stack:
                url = file
                if database == "postgresql":
                    url = stack.enter_context(Postgres()).new_database()
                elif database == "mariadb":
                    url = stack.enter_context(mariadb_server(folder / "mariadb"))()
                server = psutil.Process().children()
                if url != file:
                    with ProcessPoolExecutor(1) as other:
                        other.submit(fill, url, asked.rows).result()
                for changed in (None, "changed_at"):
                    as_if_pulled(workspace, connecting.new_source(url, QUERY, changed=changed))
                    timed_pull(workspace, f"{database}, nothing new, time of change: {changed}", server)


if __name__ == "__main__":
    main()
