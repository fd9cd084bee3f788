"""Reads the fleet's settings with pydantic-settings: day28.toml, overridden by DAY28_* variables."""

import json
import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from day28.domain.errors import InputError, WorkspaceError
from day28.domain.messages import Message
from day28.domain.requests import first_fault, unknown_setting
from day28.storage.disks import make_private
from day28.storage.files import replace_atomically
from day28.storage.fleet_settings import FILE, NAMES, PREFIX, FleetSettings, variable

_NEEDS = {
    "redis_url": ("database_url",),
    "bucket_url": ("bucket_key", "bucket_secret"),
    "bucket_endpoint": ("bucket_url",),
    "prefect_auth": ("prefect_url",),
}
_PACKAGES = {"database_url": "psycopg", "bucket_url": "boto3", "dask_address": "prefect_dask"}
_COMMAND = Message("fleet_settings.the_command")


def load_settings(root: Path, variables: bool, changes: Mapping[str, str] | None = None) -> FleetSettings:
    """The file's settings, then the environment's if `variables` count, then `changes`."""
    in_file, changed = _read_file(root), _given(changes or {}, _COMMAND)
    in_environment = _set_variables() if variables else set()
    if not (in_file or in_environment or changed):
        return FleetSettings()  # The usual case is spared the library's import.
    try:
        settings = _merged(in_file, bool(in_environment), changed)
    except ValidationError as error:
        fault = first_fault(error)
        name = str(fault.place[0])
        origin = _COMMAND if name in changed else variable(name) if name in in_environment else root / FILE
        raise InputError("fleet_settings.not_understood", origin=origin, name=name, how=fault.cause) from None
    _require_companions(settings, root / FILE)
    return settings


def save_settings(root: Path, changes: Mapping[str, str]) -> None:
    """Add to the file, which only its owner may read. `load_settings` has accepted the changes."""
    changed = FleetSettings(**_given(changes, _COMMAND)).model_dump(exclude_unset=True)
    values = _read_file(root) | changed
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items()]
    with replace_atomically(root / FILE) as draft:
        make_private(draft)
        draft.write_text("".join(lines), encoding="utf-8")


def _merged(in_file: dict[str, Any], variables: bool, changed: dict[str, Any]) -> FleetSettings:
    from pydantic_settings import BaseSettings, InitSettingsSource, SettingsConfigDict

    class Sourced(BaseSettings, FleetSettings):
        model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

        @classmethod
        def settings_customise_sources(  # type: ignore[override]
            cls, settings_cls: type[BaseSettings], init_settings: Any, env_settings: Any, **_others: Any
        ) -> tuple[Any, ...]:
            """The first has the last word."""
            file = InitSettingsSource(settings_cls, in_file)
            return (init_settings, env_settings, file) if variables else (init_settings, file)

    return FleetSettings(**Sourced(**changed).model_dump())


def _require_companions(settings: FleetSettings, file: Path) -> None:
    given = settings.model_dump(exclude_defaults=True)
    for name, needed in _NEEDS.items():
        if name in given and (lacking := [other for other in needed if other not in given]):
            raise InputError("fleet_settings.needs_others", name=name, others=lacking, file=file)
    if given.get("dask_address", "local") != "local" and "prefect_url" not in given:
        raise InputError("fleet_settings.dask_needs_prefect", file=file)
    for name, package in _PACKAGES.items():
        if name in given and not find_spec(package):
            raise WorkspaceError("fleet_settings.needs_packages", name=name)


def _read_file(root: Path) -> dict[str, Any]:
    """Not by the library's TOML source, which refuses the byte-order mark that Windows editors write."""
    path = root / FILE
    try:
        return _given(tomllib.loads(path.read_text(encoding="utf-8-sig")), path)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError("fleet_settings.unreadable", file=path, why=str(error)) from None


def _set_variables() -> set[str]:
    """The settings that the environment has. The library would pass over a misspelt one."""
    # Other parts of day28 have variables too, so only what resembles a setting counts as misspelt.
    subjects = {name.partition("_")[0] for name in NAMES}
    found: set[str] = set()
    for name in (name for name in os.environ if name.startswith(PREFIX)):
        setting = name.removeprefix(PREFIX).lower()
        if setting.partition("_")[0] in subjects or get_close_matches(setting, NAMES, cutoff=0.75):
            _require_known(setting, name)
            found.update([setting] if os.environ[name] else [])
    return found


def _given(values: Mapping[str, Any], origin: Message | Path | str) -> dict[str, Any]:
    """Without the empty ones, which override nothing."""
    for name in values:
        _require_known(name, origin)
    return {name: value for name, value in values.items() if str(value).strip()}


def _require_known(name: str, origin: Message | Path | str) -> None:
    if name not in NAMES:
        # What follows a colon may be a password: a URL was given where a name belongs.
        raise InputError("fields.at", field=origin, cause=unknown_setting(name.partition(":")[0], NAMES))
