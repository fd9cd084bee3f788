"""Files in the layouts of real ones, which live beside the checkout."""

import pytest

from day28.domain.errors import InputError
from day28.domain.sample_kinds import judged_samples
from tests.labs import read
from tests.refusals import refused
from tests.shared_data import shared_file

STRENGTH, AT_28 = "strength_mpa", "compressive_28d_mpa"


def case(name):
    return read(shared_file(f"cases/reading/{name}").read_bytes(), kind=None)


@pytest.mark.parametrize(
    ("name", "rows", "column", "first", "doubts"),
    [
        ("aggr_abbreviation.csv", 3, "fine_aggregate_kg_m3", [790], 0),
        ("chinese_dosage.csv", 3, STRENGTH, [45.2], 0),
        ("clinker_share.csv", 4, "cement_kg_m3", [320], 0),
        ("cube_densities.csv", 3, STRENGTH, [29, 41, 37], 0),
        ("cubes_and_cylinders.csv", 4, "cement_kg_m3", [350], 1),
        ("cubes_under_merged_age.xlsx", 12, STRENGTH, [30, 42], 0),
        ("date_once.xlsx", 210, AT_28, [60.2], 0),
        ("dispatch_headers.csv", 3, "initial_set_min", [120], 1),
        ("fibre_yes_no.csv", 4, "fiber_kg_m3", [0, 2.7, 39], 0),
        ("formulas_without_values.xlsx", 30, AT_28, [50], 1),
        ("hidden_wide.xlsx", 400, AT_28, [59.3], 0),
        ("own_concrete_names.csv", 6, STRENGTH, [30.5, 42.1], 0),
        ("particle_sizes.xlsx", 3, "compressive_90d_mpa", [50], 0),
        ("percent_format.xlsx", 30, "cl_pct", [0.09], 0),
        ("psi_replicates_and_mean.csv", 3, STRENGTH, [28.96, 41.37, 48.95], 0),
        ("ratio_only.csv", 3, "water_kg_m3", [171, 176, 175], 0),
        ("row_per_age.csv", 20, AT_28, [51.8], 0),
        ("row_per_test.csv", 4, "c3s_pct", [62.5], 0),
        ("sheet_per_type.xlsx", 210, "cement_type", ["OPC 53"], 0),
        ("swapped_on_one_sheet.xlsx", 36, AT_28, [42.7], 1),
        ("terse_headers.csv", 3, STRENGTH, [25.1], 0),
        ("three_materials.xlsx", 70, AT_28, [51.8], 0),
        ("two_waters.csv", 3, STRENGTH, [40], 1),
        ("zeros_for_untested.csv", 3, "sample_id", ["L101", "L102", "L103"], 0),
    ],
)
def test_files_that_are_read(name, rows, column, first, doubts):
    table = case(name)
    values = judged_samples(table.values)
    assert (len(values), values[column].tolist()[: len(first)], len(table.doubts)) == (
        rows,
        first,
        doubts,
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cube_averages.csv", "doubts.kind_not_shown"),
        ("russian_no_strength.csv", "doubts.no_strength"),
        ("not_a_sample_table.csv", "doubts.no_strength"),
    ],
)
def test_files_that_are_refused(name, cause):
    with refused(cause, InputError):
        case(name)
