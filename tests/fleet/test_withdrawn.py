from day28.operations.data.undo import undo
from day28.operations.data.withdrawals import restore, withdraw
from day28.operations.forecasting.forecast import issue_forecasts, issued_forecasts
from day28.operations.training.train import train
from day28.storage import registry
from day28.storage.sites import get_site
from tests.plants import day, plant, save


def test_models_and_forecasts_are_withdrawn_and_restored_on_postgresql(fleet):
    samples = plant(80)
    save(fleet, samples, 30)
    site = save(fleet, samples, 70)
    train(fleet, "plant", day(70), only=["auto"])
    issue_forecasts(fleet, "plant", day(70))

    withdraw(fleet, site, 60, "compressive_3d_mpa", "another sample's", day(71), "")
    assert get_site(fleet, "plant").champion is None
    assert issued_forecasts(fleet, site, latest_only=False)["withdrawn"].nunique() == 2
    restore(fleet, site, 60, "compressive_3d_mpa", day(72), "")
    assert get_site(fleet, "plant").champion == "v1-auto"
    assert issued_forecasts(fleet, site, latest_only=False)["withdrawn"].isna().all()

    undo(fleet, site, 2, day(73), with_later=True)
    assert get_site(fleet, "plant").champion is None
    with fleet.read() as connection:
        assert registry.sites_with_withdrawals(connection, day(73)) == {site.id}
