"""Lets an audit entry name the request that caused it."""

from urllib.parse import quote

from starlette.types import ASGIApp, Receive, Scope, Send

from day28.operations.access.audit import during_request


class NamesTheRequest:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method", "GET") == "GET":
            return await self.app(scope, receive, send)
        with during_request(request_line(scope)):
            return await self.app(scope, receive, send)


def request_line(scope: Scope) -> str:
    query = quote(scope["query_string"], safe="%=&+")
    return f"{scope['method']} {quote(scope['path'])}{query and '?'}{query}"[:1000]
