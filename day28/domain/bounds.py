"""Results that are written as a bound, such as "<0.09"."""

BOUND_SIGNS = {"<": "<", "＜": "<", "≤": "≤", ">": ">", "＞": ">", "≥": "≥"}
_OR_EQUAL = {"<": "≤", ">": "≥"}


def operator_of(written: str | None) -> str:
    """One of < ≤ > ≥, or nothing. Replicates are written "<5; 6", and their mean is no bound."""
    if not isinstance(written, str) or ";" in written:
        return ""
    sign = BOUND_SIGNS.get(written[:1], "")
    return _OR_EQUAL.get(sign, sign) if written[1:2] == "=" else sign
