import io

import pandas as pd
import pytest
from openpyxl import load_workbook

from day28.domain.messages import Message, mpa, verbatim
from day28.presentation.spreadsheets import as_csv, as_xlsx
from day28.presentation.voice import Voice


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_of_any_type_never_becomes_a_formula(dtype):
    table = pd.DataFrame({"name": pd.Series(["=1+1", None], dtype=dtype), "mpa": [-1.5, 2]})
    assert as_csv(table) == "name,mpa\n'=1+1,-1.5\n,2\n"
    cell = load_workbook(io.BytesIO(as_xlsx(table, "samples"))).active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_message_is_worded_for_its_reader_and_a_persons_reason_stays_text():
    limit, voice = Message("questions.it_is_likely", likely=mpa(40)), Voice(instead={"MPa": "psi"})
    table = pd.DataFrame({"reason": [limit, verbatim("=1+1")]})
    assert pd.read_csv(io.StringIO(as_csv(table, voice)))["reason"].tolist() == [voice.say(limit), "'=1+1"]
