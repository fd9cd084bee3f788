from datetime import UTC, datetime, timedelta

import pytest

from day28.domain.messages import Message
from day28.operations.running import job_work, jobs
from day28.operations.sites.recall import current_samples
from day28.presentation.voice import Voice
from day28.services.dashboard import worker
from day28.storage.sites import get_site
from tests.dashboard.visitor import words

NOW = datetime(2026, 5, 1, tzinfo=UTC)
AMERICAN = """Sample,Date,SO3,28-day compressive strength (psi)
A1,2026-03-02,2.5,6000
A2,2026-03-03,250,6400
A3,2026-03-04,2.6,
"""


def stored(workspace):
    return current_samples(workspace, get_site(workspace, "lab"))


def test_a_site_is_shown_and_heard_in_its_own_units(visitor, workspace):
    site = visitor.add_site()
    review = visitor.upload(site, AMERICAN)
    assert "41.3686, 44.1265 MPa" in words(review) and stored(workspace).empty
    visitor.send(review.url.path, load="yes")
    visitor.work()
    today = visitor.read(site)
    assert "Stored: 3 new samples" in today and "No model can be trained yet" in today

    assert "6000 psi measured" in visitor.read(f"{site}/samples/1")
    visitor.send(f"{site}/results", key=3, column="compressive_28d_mpa", value="6,200")
    assert stored(workspace).at[3, "compressive_28d_mpa"] == pytest.approx(42.7475, abs=1e-4)
    visitor.send(f"{site}/settings", {"setting.limit_mpa": "6100"})
    assert "below limit 6000" in visitor.read(f"{site}/samples")

    cell = visitor.client.get(f"{site}/export/quarantine.csv").text.splitlines()[1].split(",")[0]
    visitor.send(f"{site}/quarantine/{cell}", action="discard")
    again = visitor.send(f"{site}/quarantine/{cell}", status=404, action="accept")
    assert Voice("page").sentence(Message("entries.settled_already")) in words(again)

    # The next day's workbook has no new header, and so needs no confirming.
    assert visitor.upload(site, AMERICAN + "A4,2026-03-05,2.4,\n").url.path == site
    assert "Confirm the columns" in words(visitor.upload(site, AMERICAN, review="on"))


def test_what_a_file_leaves_open_is_asked(visitor, workspace):
    site = visitor.add_site()
    asked = visitor.upload(site, "Date,K1,K2\n03/04/2026,2.5,48.1\n05/04/2026,2.6,47.0\n")
    assert asked.text.count("data-question=") == 1 and "--" not in words(asked)
    columns = {"header.1": "K1", "target.1": "so3_pct", "header.2": "K2", "target.2": "compressive_28d_mpa"}
    assert "doubts.date_order" in visitor.send(asked.url.path, columns, load="yes").text
    assert not jobs.list_jobs(workspace)
    assert "2026-04-03, 2026-04-05" in words(visitor.send(asked.url.path, dates="dmy"))
    visitor.send(asked.url.path, dates="dmy", load="yes")
    visitor.work()
    assert stored(workspace)["compressive_28d_mpa"].tolist() == [48.1, 47.0]
    assert Voice("page").sentence(Message("lab_files.upload_gone")) in visitor.read(asked.url.path, 404)


def test_an_unusable_file_is_refused_and_not_kept(visitor, workspace):
    site = visitor.add_site()
    assert "notes.txt" in words(visitor.upload(site, "", name="..\\..\\notes.txt", status=422))
    assert not list(workspace.root.glob("uploads/*/*"))


def test_a_job_that_is_cut_off_or_faulty_says_so_and_blocks_no_other(visitor, workspace, monkeypatch):
    site = visitor.add_site()
    cut_off = jobs.ask_for(workspace, get_site(workspace, "lab"), "train", NOW, "")
    jobs.save_job(workspace, cut_off.model_copy(update={"state": "running"}))
    visitor.send(f"{site}/models/rollback")
    visitor.send(f"{site}/update")
    monkeypatch.setattr(job_work, "keep_up", lambda *_: 1 / 0)
    visitor.work()
    told = visitor.read(site)
    assert "Retraining failed. The work was cut off" in told and "fault of its own" in told
    assert "Rolling back failed. site lab has no model yet." in told
    visitor.send(f"{site}/jobs/{cut_off.id}/dismiss")
    assert "Retraining failed" not in visitor.read(site)


def test_an_update_waits_for_a_lull_in_the_entries(visitor, workspace):
    visitor.add_site()
    for seconds in (0, 15):
        jobs.ask_for(
            workspace, get_site(workspace, "lab"), "update", NOW + timedelta(0, seconds), "", pause=True
        )
    assert not job_work.work_off(workspace, lambda: NOW + timedelta(0, 30))
    assert job_work.work_off(workspace, lambda: NOW + timedelta(0, 35))
    assert [job.state for job in jobs.list_jobs(workspace)] == ["done"]


def test_a_worker_that_cannot_start_is_not_started_for_ever(visitor, workspace, monkeypatch):
    visitor.send(f"{visitor.add_site()}/update")
    monkeypatch.setenv("PYTHONHOME", str(workspace.root))
    worker.ensure_running(workspace)
    worker._started[workspace.root][0].wait()
    worker.ensure_running(workspace)
    assert [job.state for job in jobs.list_jobs(workspace)] == ["failed"]
    assert workspace.root not in worker._started
