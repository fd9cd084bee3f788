"""Questions, withdrawals and the upgrade from the first release, on both databases."""

from day28.operations.data import withdrawals
from day28.operations.data.undo import undo, undo_preview
from day28.operations.upkeep import backups
from day28.operations.upkeep.old_damage import ask_about_old_damage
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.labs import NOW, load, stored
from tests.record.books import EARLY, LATE, SO3, asked, book, edited, settle
from tests.record.pours import pours
from tests.released import run_released


def test_ask_answer_withdraw_and_undo(on_either):
    load(on_either, rows := edited(book(), r4=(SO3, "<2.9"), r55=(EARLY, "")))
    site, before = get_site(on_either, "lab"), stored(on_either)
    report = load(on_either, edited(rows, r4=(SO3, 2.9), r5=(LATE, ""), r55=(EARLY, 2.8)))
    assert [(each.old, each.new) for each in report.changes if each.new] == [("<2.9", "2.9")]
    assert (report.withdrawn, settle(on_either, "likely").new_values) == (1, 1)
    key = withdrawals.sample_key(on_either, site, "2026-04-07")
    assert withdrawals.withdraw(on_either, site, key, None, "mixed up", NOW).samples == 59
    assert withdrawals.withdrawn_samples(on_either, site)["sample_id"].tolist() == ["A945"]
    assert len(undo_preview(on_either, site, report.loads[0]).loads) == 3
    undo(on_either, site, report.loads[0], NOW, with_later=True)
    assert stored(on_either).equals(before)


def test_a_held_file_survives_a_backup(on_either, tmp_path):
    load(on_either, book())
    load(on_either, book(seed=1))
    backups.back_up(on_either, tmp_path / "backup.zip", NOW)
    backups.restore(restored := Workspace(tmp_path / "restored"), tmp_path / "backup.zip")
    assert settle(restored, "new").samples == 120


def test_the_first_releases_record_opens_and_is_put_right(on_either, tmp_path):
    script = f"""
from day28.storage.fleet_settings import FleetSettings
from day28.storage.workspace import Workspace
from tests.labs import load
settings = FleetSettings(database_url={on_either.settings.database_url!r})
workspace = Workspace({str(on_either.root)!r}, settings)
for save in {[pours(47, 7), pours(40, 0)]!r}:
    load(workspace, save)
"""
    run_released(script, tmp_path)
    assert len(stored(on_either)) < 3 * 48
    ask_about_old_damage(on_either, get_site(on_either, "lab"), NOW)
    assert settle(on_either, "restore").samples == 3 * 48
    assert not load(on_either, [*pours(40, 0), []]).changed and not asked(on_either)
