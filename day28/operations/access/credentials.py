"""Users and API tokens: making, changing and revoking them, and checking their secrets."""

import hashlib
import re
import secrets
import unicodedata
from datetime import datetime

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from day28.domain.errors import InputError, NotFoundError
from day28.storage import credentials
from day28.storage.credentials import Credential, Holder, Role
from day28.storage.workspace import Workspace

SHORTEST_PASSWORD = 10
_NAME = re.compile(r"[^\W_][\w.@-]{0,63}")
_HASHER = PasswordHasher()


def list_credentials(workspace: Workspace) -> list[Credential]:
    """The users and tokens in force."""
    if not workspace.exists:
        return []
    with workspace.read() as connection:
        return credentials.in_force(connection)


def add_user(workspace: Workspace, name: str, role: Role, password: str, now: datetime, by: str) -> None:
    _add(workspace, Credential(name, "user", role, _password_hash(password), now, by))


def change_user(
    workspace: Workspace, name: str, role: Role | None = None, password: str | None = None
) -> None:
    changes: dict[str, str] = {"role": role} if role else {}
    if password is not None:
        changes["secret_hash"] = _password_hash(password)
    if not changes:
        raise InputError("access.nothing_to_change")
    _update(workspace, "user", name, **changes)


def create_token(workspace: Workspace, name: str, role: Role, now: datetime, by: str) -> str:
    """The new token itself, which cannot be had again."""
    token = f"day28_{secrets.token_urlsafe(32)}"
    _add(workspace, Credential(name, "token", role, token_hash(token), now, by))
    return token


def revoke(workspace: Workspace, holder: Holder, name: str, now: datetime) -> None:
    _update(workspace, holder, name, revoked_at=now)


def token_hash(token: str) -> str:
    """A token is random and long, so a quick hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def password_matches(user: Credential | None, password: str) -> bool:
    """Slow on purpose, and as slow for a user who does not exist."""
    if user is None:
        _HASHER.hash(password)
        return False
    try:
        return _HASHER.verify(user.secret_hash, _one_form(password))
    except VerificationError:
        return False


def named(among: list[Credential], name: str) -> Credential | None:
    key = _one_form(name).casefold()
    return next((each for each in among if _one_form(each.name).casefold() == key), None)


def _one_form(text: str) -> str:
    # Keyboards differ in how they compose the same accented letter.
    return unicodedata.normalize("NFKC", text)


def _password_hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError("access.short_password", least=SHORTEST_PASSWORD)
    return _HASHER.hash(_one_form(password))


def _add(workspace: Workspace, credential: Credential) -> None:
    if not _NAME.fullmatch(credential.name):
        raise InputError("access.bad_name", holder=credential.holder, name=credential.name)
    with workspace.write() as connection:
        if taken := named(credentials.in_force(connection), credential.name):
            raise InputError("access.name_taken", holder=taken.holder, name=taken.name)
        credentials.add(connection, credential)


def _update(workspace: Workspace, holder: Holder, name: str, **changes: str | datetime) -> None:
    found = named(list_credentials(workspace), name)
    if not found or found.holder != holder:
        raise NotFoundError("access.unknown_user" if holder == "user" else "access.unknown_token", name=name)
    with workspace.write() as connection:
        credentials.update(connection, found, **changes)
