"""The BentoML service around an app. BentoML itself answers the probes, and the methods of its API."""

from typing import Any

import bentoml
from fastapi import FastAPI
from starlette.applications import Starlette
from starlette.routing import Route


def bento_service(name: str, inner: type, app: FastAPI) -> bentoml.Service[Any]:
    """`inner` has `__is_ready__`, and may have methods marked `@bentoml.api`."""
    outermost, app.user_middleware = app.user_middleware, []

    class Service(bentoml.Service[Any]):
        def to_asgi(self, is_main: bool = True) -> Starlette:
            """The app's middleware takes the place of BentoML's, and so guards BentoML's own routes too.

            No setting removes BentoML's timeout, which holds 5 KB of every request for a minute
            and would cut off a long upload. Only an API method needs the context of its request.
            """
            served = super().to_asgi(is_main)
            (context,) = (each for each in served.user_middleware if each.cls.__name__ == "ContextMiddleware")
            methods = {method.route for method in self.apis.values()}
            for route in served.routes:
                if isinstance(route, Route) and route.path in methods:
                    route.app = context.cls(route.app, **context.kwargs)
            served.user_middleware = outermost
            return served

    # BentoML's metrics are labelled by path, so they would grow with every sample's page.
    config = {"http": {"host": "127.0.0.1"}, "metrics": {"enabled": False}}
    service = Service(name, config=config, inner=inner)
    # Mounted as a plain callable, the app takes every other path: BentoML's home page, which loads
    # Google Tag Manager, is never reached.
    service.mount_asgi_app(app.__call__)
    return service
