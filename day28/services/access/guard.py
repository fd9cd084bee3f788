"""The one gate that every request passes before routing, so that no route can forget it."""

import asyncio
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from day28.domain.errors import Day28Error
from day28.services.access import origins
from day28.services.access.identity import Identities, User
from day28.services.errors import ForbiddenError, UnidentifiedError, error_response

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
AfterChange = Callable[[User, str], None]
"""Is told, off the event loop, of each change that succeeded: who made it, and by which request."""

# Probes carry no credentials, and these say nothing but that the service is up.
PROBES = frozenset({"/livez", "/healthz", "/readyz"})
_READING = frozenset({"GET", "HEAD"})

# A response that sets one of these itself keeps its own. Plotly styles its plots inline.
_SECURITY_HEADERS = {
    b"content-security-policy": (
        b"default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
    ),
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"SAMEORIGIN",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"private, no-cache",
}


def changes_nothing(endpoint: Endpoint) -> Endpoint:
    """Lets viewers use a POST route that only computes. Put it below the route's decorator."""
    endpoint.changes_nothing = True  # type: ignore[attr-defined]
    return endpoint


def viewers_posts(app: FastAPI) -> list[re.Pattern[str]]:
    routes = iter_route_contexts(app.routes)
    return [route.path_regex for route in routes if hasattr(route.endpoint, "changes_nothing")]


class Guard:
    """`exposed` says that the service listens beyond loopback: then even this computer needs credentials."""

    def __init__(
        self,
        app: ASGIApp,
        identities: Identities,
        exposed: bool,
        open_to_viewers: Sequence[re.Pattern[str]],
        after_change: AfterChange,
    ) -> None:
        self.app = app
        self._identities = identities
        self._exposed = exposed
        self._open_to_viewers = open_to_viewers
        self._after_change = after_change

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        changes = scope["method"] not in _READING and not (
            scope["method"] == "POST" and any(path.match(scope["path"]) for path in self._open_to_viewers)
        )

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                added = [header for header in _SECURITY_HEADERS.items() if header[0] not in own]
                message["headers"] = [*message["headers"], *added]
                if changes and message["status"] < 400:
                    await asyncio.to_thread(self._after_change, scope["user"], request_line(scope))
            await send(message)

        try:
            headers = dict(scope["headers"])
            if origins.from_another_page(scope["method"], headers):
                raise ForbiddenError("http.from_another_page")
            if changes or scope["path"] not in PROBES:
                scope["user"] = await self._admit(scope, headers)
                if changes and not scope["user"].may_edit:
                    raise ForbiddenError("http.not_an_editor")
        except Day28Error as refusal:
            return await error_response(refusal)(scope, receive, send_secured)
        return await self.app(scope, receive, send_secured)

    async def _admit(self, scope: Scope, headers: origins.Headers) -> User:
        if authorization := headers.get(b"authorization"):
            if user := await self._identities.identify(authorization.decode("latin-1")):
                return user
            raise UnidentifiedError("http.wrong_credentials")
        at_hand = not self._exposed and origins.from_this_computer(scope, headers)
        if not (at_hand and (user := await self._identities.local_user())):
            raise UnidentifiedError("http.no_credentials")
        if not origins.names_this_computer(headers):
            raise ForbiddenError("http.other_host")
        return user


def request_line(scope: Scope) -> str:
    query = quote(scope["query_string"], safe="%=&+")
    return f"{scope['method']} {quote(scope['path'])}{query and '?'}{query}"[:1000]
