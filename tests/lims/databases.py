"""A LIMS on each kind of database, and a line to it that can be cut."""

import getpass
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from uuid import uuid4

import sqlalchemy as sa

from tests.fleet import servers


@contextmanager
def mariadb_server(folder):
    """Yields a function that makes an empty database, and gives its URL."""
    import pymysql

    (port,) = servers.free_ports(1)
    folder.mkdir(parents=True, exist_ok=True)
    common = ["--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}"]
    common += ["--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0"]
    subprocess.run(
        [servers.program("mariadb-install-db"), *common, "--skip-test-db"], check=True, capture_output=True
    )
    password = servers.PASSWORD.replace("'", "''")
    (folder / "login.sql").write_text(
        f"GRANT ALL ON *.* TO lab@'{servers.LOOPBACK}' IDENTIFIED BY '{password}';\n"
    )
    network = [
        f"--bind-address={servers.LOOPBACK}",
        f"--port={port}",
        "--socket=own.sock",
        "--skip-name-resolve",
    ]
    command = [servers.program("mariadbd"), *common, *network, f"--init-file={folder / 'login.sql'}"]

    def new_database():
        name = f"lims_{uuid4().hex}"
        with pymysql.connect(host=servers.LOOPBACK, port=port, user="lab", password=servers.PASSWORD) as line:
            line.cursor().execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
        url = sa.URL.create("mysql", "lab", servers.PASSWORD, servers.LOOPBACK, port, name)
        return url.render_as_string(hide_password=False)

    with servers.running(command, folder, port):
        yield new_database


class Lims:
    """The lab's side of a database, with the right to write."""

    def __init__(self, url):
        self.url = url
        drivers = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql", "sqlite": "sqlite"}
        address = sa.make_url(url)
        self.engine = sa.create_engine(
            address.set(drivername=drivers[address.drivername]), poolclass=sa.NullPool
        )

    def fill(self, frame, how="replace"):
        frame.to_sql("results", self.engine, index=False, if_exists=how)

    def run(self, statement):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement))
            return result.all() if result.returns_rows else None


class Line:
    """Passes bytes to a server of ours. After `budget` bytes of answer it is cut, or falls silent."""

    def __init__(self, url):
        address = sa.make_url(url)
        self._server, self._listener = address.port, socket.create_server((servers.LOOPBACK, 0))
        self.url = address.set(port=self._listener.getsockname()[1]).render_as_string(hide_password=False)
        self.budget, self.cuts_left, self.silent = 0, 0, False
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = (
                    self._listener.accept()[0],
                    socket.create_connection((servers.LOOPBACK, self._server)),
                )
                budget, self.cuts_left = self.budget if self.cuts_left else None, max(self.cuts_left - 1, 0)
                for ends in ((near, far, None), (far, near, budget)):
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, target, budget):
        with suppress(OSError):
            while data := source.recv(4096):
                if budget is None or (budget := budget - len(data)) > 0:
                    target.sendall(data)
                elif not self.silent:
                    break
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
        source.close()
