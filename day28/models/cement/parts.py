"""Storage of a model's parts: arrays as safetensors, with the other fields as JSON in the header."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save


def write_part(folder: Path, name: str, fields: Mapping[str, Any]) -> None:
    arrays = {key: value.copy(order="C") for key, value in fields.items() if isinstance(value, np.ndarray)}
    others = {key: value for key, value in fields.items() if key not in arrays}
    (folder / f"{name}.safetensors").write_bytes(save(arrays, {"fields": json.dumps(others)}))


def read_part(folder: Path, name: str) -> dict[str, Any]:
    with safe_open(folder / f"{name}.safetensors", "numpy") as file:
        return json.loads(file.metadata()["fields"]) | file.get_tensors()


def has_part(folder: Path, name: str) -> bool:
    return (folder / f"{name}.safetensors").exists()
