"""Tells whether two trainings saw the same rows."""

import hashlib

import pandas as pd


def data_hash(table: pd.DataFrame) -> str:
    table = table.dropna(axis="columns", how="all")
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes() if table.size else b""
    return hashlib.sha256(repr(list(table)).encode() + rows).hexdigest()
