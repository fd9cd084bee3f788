"""The app in this process, reached as a browser or a system at this computer would reach it."""

from starlette.testclient import TestClient

from day28.services.app import create_app


def client_for(workspace, exposed=False, **options):
    return TestClient(create_app(workspace, exposed), base_url="http://127.0.0.1", **options)
