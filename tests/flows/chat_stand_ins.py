"""Chat services on loopback. Each checks a request and answers it as its own documents say."""

import base64
import hmac
import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from tests.flows.listeners import listening

PATHS = {
    "slack": "/services/T0/B0/TOKEN123#service=slack",
    "teams": "/workflows/1/triggers/manual/paths/invoke?sig=TOKEN123",
    "wecom": "/cgi-bin/webhook/send?key=TOKEN123",
    "dingtalk": "/robot/send?access_token=TOKEN123#secret=SEC+1",
    "feishu": "/open-apis/bot/v2/hook/TOKEN123#secret=SEC+1",
}


def _signed(key, text):
    return base64.b64encode(hmac.new(key.encode(), text.encode(), "sha256").digest()).decode()


def _slack(body, _query, _size):
    return (200, "ok", body["text"]) if "text" in body else (400, "no_text", None)


def _teams(body, _query, size):
    card = body["attachments"][0]
    assert (body["type"], card["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    text = "\n".join(run["text"] for block in card["content"]["body"] for run in block["inlines"])
    return 202, "", text if size <= 28_000 else None


def _wecom(body, _query, _size):
    if body.get("msgtype") != "text" or len(body["text"]["content"].encode()) > 2048:
        return 200, {"errcode": 40008, "errmsg": "invalid message type"}, None
    return 200, {"errcode": 0, "errmsg": "ok"}, body["text"]["content"]


def _dingtalk(body, query, size):
    if query.get("sign") != [_signed("SEC+1", f"{query.get('timestamp', [''])[0]}\nSEC+1")]:
        return 200, {"errcode": 310000, "errmsg": f"sign not match for {query['access_token'][0]}"}, None
    return _wecom(body, query, size)


def _feishu(body, _query, size):
    if body.get("sign") != _signed(f"{body.get('timestamp')}\nSEC+1", ""):
        return 200, {"code": 19021, "msg": "sign match fail"}, None
    if body.get("msg_type") != "text" or size > 20_000:
        return 200, {"code": 19002, "msg": "params error"}, None
    return 200, {"code": 0, "msg": "success"}, body["content"]["text"]


_BY_PATH = {
    "services": _slack,
    "workflows": _teams,
    "cgi-bin": _wecom,
    "robot": _dingtalk,
    "open-apis": _feishu,
}


class _Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        content, url = self.rfile.read(int(self.headers["Content-Length"])), urlsplit(self.path)
        self.server.commands.append(self.path)
        if scripted := self.server.replies.get(len(self.server.commands)):
            status, reply, text = *scripted, None
        else:
            service = _BY_PATH[url.path.split("/")[1]]
            status, reply, text = service(json.loads(content), parse_qs(url.query), len(content))
        if text:
            self.server.received.append(text)
        self.send_response(status)
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *_):
        pass


def chat(replies=None):
    """`replies` has the status and the reply for some requests, by their number from 1."""
    return listening(_Chat, "http", replies=replies or {})
