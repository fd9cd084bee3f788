"""A webhook and a mail server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.received.append({**body, "path": self.path})
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


class _Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            self.server.commands.append(line.decode().strip())
            verb = line[:4].upper()
            if verb == b"QUIT":
                self.wfile.write(b"221 bye\r\n")
                return
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n")).replace(b"\n..", b"\n.")
                self.server.received.append(email.message_from_bytes(content, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")


@contextmanager
def listening(handler, scheme, **attributes):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.received, server.commands, server.status = [], [], 200
        server.url = f"{scheme}://127.0.0.1:{server.server_address[1]}"
        vars(server).update(attributes)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def webhook():
    return listening(_Webhook, "http")


def mail_server():
    return listening(_Mail, "smtp")
