"""A database's URL as a person types it, taken apart so that its password is never quoted."""

import re
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

import sqlalchemy as sa

from day28.domain.errors import InputError
from day28.validation.sources.databases import DATABASES

_OTHER_NAMES = {"postgres": "postgresql", "mariadb": "mysql", "sqlserver": "mssql"}
# Up to the last @, since people paste passwords without escaping them.
_LOGIN = re.compile(r"(?P<user>[^:/]*):(?P<password>.*)@(?P<rest>[^@]*)", re.DOTALL)


def split_address(typed: str) -> tuple[str, str | None]:
    """The URL without its password, and the password.

    >>> split_address("postgres://reader:p@ss@lims.plant:5432/lab")
    ('postgresql://reader@lims.plant:5432/lab', 'p@ss')
    """
    scheme, _, rest = typed.strip().partition("://")
    name = scheme.lower().partition("+")[0]
    name, password = _OTHER_NAMES.get(name, name), None
    if name not in DATABASES or not rest:
        raise InputError("lims.bad_url")
    if name == "sqlite":
        path = rest.removeprefix("/").removeprefix("file:").partition("?")[0]
        if not rest.startswith("/") or path in ("", ":memory:"):
            raise InputError("lims.bad_url")
        # A scheduled pull starts in another folder.
        return f"sqlite:///{Path(path).expanduser().resolve()}", None
    if login := _LOGIN.fullmatch(rest):
        password, rest = unquote(login["password"]), f"{login['user']}@{login['rest']}"
    try:
        url = sa.make_url(f"{name}://{rest}")
    except (sa.exc.ArgumentError, ValueError):  # Its message would quote the password.
        raise InputError("lims.bad_url") from None
    password = password or next(iter(url.normalized_query.get("password", ())), None)
    url = url.difference_update_query(["password"])
    if url.password or url.query.keys() - DATABASES[name].options:
        raise InputError("lims.bad_option", options=sorted(DATABASES[name].options))
    return url.render_as_string(), password or None


def without_password(text: str, password: str | None) -> str:
    """A driver's error on one line."""
    for form in (password, quote(password, safe=""), quote_plus(password)) if password else ():
        text = text.replace(form, "***")
    return " ".join(text.split())[:300]
