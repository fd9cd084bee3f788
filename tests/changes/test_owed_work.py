"""What a change leaves owed is done once, whoever does it and whatever stops meanwhile."""

import json
import threading
from datetime import timedelta
from uuid import uuid4

import pytest
from typer.testing import CliRunner

from day28.cli.main import app
from day28.domain.errors import NotEnoughDataError
from day28.domain.messages import Message
from day28.operations import changes
from day28.operations.access.audit import list_changes
from day28.operations.data.ingest import ReadOptions
from day28.operations.data.uploads import keep_upload
from day28.operations.running.after_change import unfollowed
from day28.operations.running.owed import ask_for, dismiss, owed_at, worth_showing
from day28.operations.sites.settings import change_settings
from day28.operations.upkeep.old_jobs import adopt_old_jobs
from day28.services.dispatcher import Dispatcher
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.changes.killing import NEW_SAMPLE, ingest_and_be_killed, is_forecast
from tests.plants import day
from tests.working import do_owed_work


def shown(workspace, now=None):
    rows = worth_showing(workspace, get_site(workspace, "plant"), now or day(61), entries_too=False)
    return [(work.state, [message.code for message in work.outcome]) for work in rows]


def owed(workspace):
    return owed_at(workspace, get_site(workspace, "plant"))


def ask(workspace, task="update"):
    ask_for(workspace, get_site(workspace, "plant"), day(61), "ann", task)


def work(workspace, loop=lambda *_: None, now=None):
    return do_owed_work(workspace, lambda: now or day(61), loop)


def test_a_change_whose_work_cannot_be_written_is_not_made(trained, monkeypatch):
    before = get_site(trained, "plant"), list_changes(trained, 9)
    monkeypatch.setattr(changes.owed_work, "add", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        change_settings(trained, "plant", {"limit_mpa": "40"})
    assert (get_site(trained, "plant"), list_changes(trained, 9)) == before


@pytest.mark.parametrize("command", [["export", "forecasts"], ["settings", "cooldown_days=4"]])
def test_the_next_command_makes_up_for_a_kill_after_a_load(trained, command):
    ingest_and_be_killed(trained)
    assert not is_forecast(trained)
    CliRunner().invoke(
        app, [*command, "--site", "plant", "--workspace", str(trained.root)], catch_exceptions=False
    )
    assert is_forecast(trained) and not unfollowed(trained, get_site(trained, "plant"))
    assert owed(trained), "only the flow clears it"


def test_work_waits_for_a_lull_but_not_for_ever(trained):
    def change(seconds):
        change_settings(trained, "plant", {"retrain_days": seconds}, day(61) + timedelta(0, seconds))
        return work(trained, now=day(61) + timedelta(0, seconds + 15))

    assert not change(0) and not change(15)
    assert work(trained, now=day(61) + timedelta(0, 35)) and not owed(trained) and not shown(trained)
    assert [seconds for seconds in range(100, 700, 15) if change(seconds)] == [685]


def test_two_workers_do_not_do_the_same_work(trained):
    ask(trained)
    runs, inside, leave = [], threading.Event(), threading.Event()

    def slow(*_):
        runs.append(1)
        inside.set()
        leave.wait()

    first = threading.Thread(target=work, args=(trained, slow))
    first.start()
    try:
        inside.wait()
        assert not work(Workspace(trained.root), lambda *_: runs.append(2))
    finally:
        leave.set()
        first.join()
    assert not work(trained, lambda *_: runs.append(3)) and runs == [1]


def test_a_change_during_a_run_is_still_owed_after_it(trained):
    ask(trained)
    work(trained, lambda *_: change_settings(trained, "plant", {"limit_mpa": "40"}, day(61), "bob"))
    assert [each.asked_by for each in owed(trained)] == ["bob"]


def test_work_that_was_cut_off_is_done_again(trained):
    ask(trained, "train")

    def stopped(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        work(trained, stopped)
    assert [each.state for each in owed(trained)] == ["running"]
    asked = []
    work(trained, lambda *arguments: asked.append(arguments[-1]))
    ((state, outcome),) = shown(trained)
    assert asked == [True] and (state, outcome[:2]) == ("done", ["running.model_stays", "running.up_to_date"])
    assert not shown(trained, day(62))


def test_a_failure_is_shown_until_it_is_dismissed_or_a_run_succeeds(trained):
    for end in (
        lambda failed: dismiss(trained, get_site(trained, "plant"), failed.id),
        lambda _: ask(trained),
    ):
        ask(trained)
        work(trained, lambda *_: 1 / 0)
        assert shown(trained, day(99)) == [("failed", ["running.own_fault"])] and not work(trained)
        end(worth_showing(trained, get_site(trained, "plant"), day(61), False)[0])
        work(trained)
        assert not shown(trained, day(99))


def test_a_page_sees_the_step_and_too_few_results_are_no_failure(trained):
    ask(trained)
    seen = []

    def loop(_workspace, _site, _now, _by, progress, *_):
        progress(Message("running.forecasting"))
        seen.append(owed(trained)[0].step.code)
        raise NotEnoughDataError("training.no_recipes", site="plant")

    work(trained, loop)
    ((state, outcome),) = shown(trained)
    assert (seen, state, outcome[0]) == (["running.forecasting"], "done", "running.no_model_yet")


def test_a_worker_that_cannot_start_is_not_started_for_ever(trained, monkeypatch):
    ask(trained)
    monkeypatch.setenv("PYTHONHOME", str(trained.root))
    dispatcher = Dispatcher(trained)
    dispatcher.look(day(61))
    dispatcher.worker.wait()
    dispatcher.look(day(61))
    assert shown(trained) == [("failed", ["running.cut_off"])] and dispatcher.worker is None


def test_an_upload_that_the_first_release_left_waiting_is_not_lost_in_silence(trained):
    site = get_site(trained, "plant")
    upload, _ = keep_upload(trained, site, [("monday.csv", NEW_SAMPLE.encode())], ReadOptions(), day(61))
    for state, task in (("waiting", "load"), ("done", "load"), ("running", "train")):
        job = {
            "id": str(uuid4()),
            "site": "plant",
            "site_id": site.id,
            "task": task,
            "by": "ann",
            "state": state,
        }
        job |= {
            "subject": str(upload.token),
            "asked_at": day(61).isoformat(),
            "starts_at": day(61).isoformat(),
        }
        (trained.folder("jobs") / f"{site.id}-{uuid4().hex}.json").write_text(json.dumps(job))
    adopt_old_jobs(trained)
    assert not list(trained.folder("jobs").iterdir())
    assert sorted(each.task for each in owed(trained)) == ["load", "train"]
    work(trained, now=day(62))
    (note,) = worth_showing(trained, site, day(99), entries_too=False)
    assert note.outcome == [Message("running.old_upload", files=["monday.csv"], by="ann", day=day(61).date())]
