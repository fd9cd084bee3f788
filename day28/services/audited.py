"""Lets an audit entry name the request that caused it."""

from starlette.types import ASGIApp, Receive, Scope, Send

from day28.operations.access.audit import during_request
from day28.services.access.guard import request_line


class NamesTheRequest:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method", "GET") == "GET":
            return await self.app(scope, receive, send)
        with during_request(request_line(scope)):
            return await self.app(scope, receive, send)
