"""How much one request may hold. docs/api.md states the same figures."""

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

TOO_LARGE = (
    f"the request is too large; send a file of up to {MAX_FILE_MB} MB, up to {MOST_FORECAST_ROWS} rows and "
    f"{FORECAST_BYTES // _MB} MB to forecast, {RESULTS_BYTES // _MB} MB of results, "
    f"or {OTHER_API_BYTES // 1024} KB of anything else"
)
