"""The JSON that each chat service takes, how much of it, and how it says no."""

import base64
import hashlib
import hmac
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from day28.domain.webhooks import Hook, Service

Json = dict[str, Any]


@dataclass(frozen=True)
class Notification:
    site: str
    subject: str
    lines: tuple[str, ...]

    @property
    def body(self) -> str:
        return "\n".join(self.lines)

    @property
    def text(self) -> str:
        return f"{self.subject}\n{self.body}"


@dataclass(frozen=True)
class ChatService:
    """`max_bytes` bounds the whole request, with room for a signature. `verdict` is 0 in a good reply."""

    form: Callable[[Notification], Json]
    max_bytes: float
    verdict: str | None = None

    def takes(self, notification: Notification) -> bool:
        return len(encoded(self.form(notification))) <= self.max_bytes

    def accepted(self, reply: Json) -> bool:
        """Of a reply with a good status. A proxy's sign-in page has one too, and lacks the verdict."""
        if self.verdict:
            return reply.get(self.verdict) == 0
        codes = [reply[name] for name in ("errcode", "code") if type(reply.get(name)) is int]
        refusals = (reply.get("ok") is False, reply.get("success") is False)
        return not any(refusals) and all(code == 0 or 200 <= code < 300 for code in codes)


def encoded(payload: Json) -> bytes:
    return json.dumps(payload, ensure_ascii=False).encode(errors="replace")


def signature(hook: Hook, seconds: int) -> tuple[dict[str, str], Json]:
    """What a robot with a secret wants added to the query, and to the JSON."""
    if hook.secret and hook.service == "dingtalk":
        stamp = str(seconds * 1000)
        return {"timestamp": stamp, "sign": _hmac(hook.secret, f"{stamp}\n{hook.secret}")}, {}
    if hook.secret and hook.service == "feishu":
        return {}, {"timestamp": str(seconds), "sign": _hmac(f"{seconds}\n{hook.secret}", "")}
    return {}, {}


def _hmac(key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), hashlib.sha256)).decode()


def _without_tags(text: str) -> str:
    """A sample's name must not become a link, or call on a whole group."""
    return re.sub(r"<(?=[A-Za-z@/!])", "< ", text)


def _plain(news: Notification) -> Json:
    return {"site": news.site, "subject": news.subject, "body": news.body, "text": news.text}


def _slack(news: Notification) -> Json:
    return {"text": news.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")}


def _teams(news: Notification) -> Json:
    # A TextRun, unlike a TextBlock, is not read as Markdown.
    runs = [{"text": news.subject, "weight": "Bolder"}, *({"text": line} for line in news.lines)]
    card = {
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", **run}]} for run in runs],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _robot(news: Notification) -> Json:
    return {"msgtype": "text", "text": {"content": _without_tags(news.text)}}


def _feishu(news: Notification) -> Json:
    return {"msg_type": "text", "content": {"text": _without_tags(news.text)}}


SERVICES: dict[Service, ChatService] = {
    "slack": ChatService(_slack, 39_000),
    "teams": ChatService(_teams, 27_000),
    "wecom": ChatService(_robot, 2048, "errcode"),
    "dingtalk": ChatService(_robot, 2048, "errcode"),
    "feishu": ChatService(_feishu, 19_000, "code"),
    "json": ChatService(_plain, float("inf")),
}
