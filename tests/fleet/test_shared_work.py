"""The audit trail and the work that is owed, on both databases."""

from concurrent.futures import ThreadPoolExecutor

from day28.operations.access.audit import list_changes
from day28.operations.running.owed import all_owed
from day28.operations.sites.settings import change_settings
from day28.storage.workspace import Workspace
from tests.labs import NOW, load
from tests.working import do_owed_work


def test_while_one_worker_does_a_sites_work_another_leaves_it_alone(on_either):
    load(on_either, "sample_id,so3_pct,compressive_28d_mpa\nA,2.9,50\n")
    change_settings(on_either, "lab", {"limit_mpa": "42.5"}, NOW, "ann")
    newest, *earlier = list_changes(on_either, 9)
    assert (newest.site, newest.old, newest.new) == ("lab", {"limit_mpa": None}, {"limit_mpa": 42.5})
    assert [each.kind for each in earlier] == ["results", "site"]

    other, runs = Workspace(on_either.root, on_either.settings), []

    def first(*_):
        with ThreadPoolExecutor(1) as pool:
            runs.append(pool.submit(do_owed_work, other, loop=lambda *_: runs.append("twice")).result())

    assert do_owed_work(on_either, loop=first)
    assert runs == [False] and not all_owed(other) and not do_owed_work(other)
