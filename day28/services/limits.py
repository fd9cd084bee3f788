"""How much one request may hold. docs/api.md states the same figures."""

from day28.domain.messages import Message
from day28.validation.sizes import MAX_FILE_MB

_MB = 1024 * 1024

# The largest lab file, and the form around it.
UPLOAD_BYTES = (MAX_FILE_MB + 1) * _MB
FORECAST_BYTES = 100 * _MB
RESULTS_BYTES = 5 * _MB
OTHER_API_BYTES = _MB // 4

MOST_FORECAST_ROWS = 200_000
MOST_RESULT_ROWS = 10_000
MOST_EXPLAINED_ROWS = 1000
MOST_RESULT_COLUMNS = 200

TOO_LARGE = Message(
    "http.too_large",
    file_mb=MAX_FILE_MB,
    rows=MOST_FORECAST_ROWS,
    forecast_mb=FORECAST_BYTES // _MB,
    results_mb=RESULTS_BYTES // _MB,
    other_kb=OTHER_API_BYTES // 1024,
)
