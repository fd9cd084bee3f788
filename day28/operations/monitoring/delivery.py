"""A site's channels, which send finished text: to a webhook, or by mail through Prefect's block for that."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol
from urllib.parse import quote, unquote, urlencode, urlsplit

from day28.domain.errors import InputError
from day28.domain.hosts import is_loopback
from day28.domain.messages import Message
from day28.domain.settings import SiteSettings
from day28.domain.webhooks import Hook, listed
from day28.operations.monitoring.chat_services import SERVICES, Notification, encoded, signature
from day28.storage.sites import Site

_TIMEOUT_SECONDS = 10
_REPLY_BYTES = 65_536
_QUOTED_CHARACTERS = 160


class Channel(Protocol):
    @property
    def key(self) -> str:
        """Its name in the outbox."""

    @property
    def medium(self) -> str:
        """Webhook or email."""

    def takes(self, notification: Notification) -> bool:
        """Whether it is short enough."""

    def send(self, notification: Notification) -> None:
        """Raises an `InputError` that quotes no secret."""


def channels(site: Site) -> list[Channel]:
    listed_hooks = enumerate(map(Hook.of, listed(site.settings.notify_webhook)), 1)
    hooks = {hook.key: _Webhook(hook, position) for position, hook in listed_hooks}
    return [*hooks.values(), *([_Email(site.settings)] if site.settings.notify_email else [])]


def in_parts(notification: Notification, channel: Channel) -> Iterator[Notification]:
    """Whole lines, as many to a message as the channel takes. A line that is too long alone is cut."""
    lines = notification.lines
    while lines:
        part = replace(notification, lines=lines)
        while len(part.lines) > 1 and not channel.takes(part):
            part = replace(part, lines=part.lines[:-1])
        while not channel.takes(part):
            part = replace(part, lines=(part.body[: len(part.body) * 9 // 10 - 1] + "…",))
        yield part
        lines = lines[len(part.lines) :]


@dataclass(frozen=True)
class _Webhook:
    hook: Hook
    position: int  # in the setting, from 1
    medium = "webhook"

    @property
    def key(self) -> str:
        return self.hook.key

    def takes(self, notification: Notification) -> bool:
        return SERVICES[self.hook.service].takes(notification)

    def send(self, notification: Notification) -> None:
        import httpx

        host, service = self.hook.host, SERVICES[self.hook.service]
        named = Message("notices.webhook", position=self.position, service=self.hook.service, host=host)
        query, fields = signature(self.hook, int(time.time()))
        try:
            with httpx.stream(
                "POST",
                httpx.URL(self.hook.url).copy_merge_params(query) if query else self.hook.url,
                content=encoded(service.form(notification) | fields),
                headers={"Content-Type": "application/json"},
                timeout=_TIMEOUT_SECONDS,
                # Flows keep loopback from the proxy for Prefect's sake, so all else must too.
                trust_env=not is_loopback(host),
            ) as response:
                reply = _as_object(next(response.iter_bytes(_REPLY_BYTES), b""))
        except (httpx.HTTPError, httpx.InvalidURL, ImportError, ValueError) as error:
            # Its message may quote the URL. The last two come from a proxy's address that cannot be used.
            raise InputError(
                "notices.webhook_unreachable", webhook=named, fault=type(error).__name__
            ) from None
        if not (response.is_success and service.accepted(reply)):
            said = self._quoted(reply)
            raise InputError(
                "notices.webhook_refused", webhook=named, status=response.status_code, reply=said
            )

    def _quoted(self, reply: dict[str, Any]) -> str:
        said = " ".join(str(reply[name]) for name in ("errcode", "code", "errmsg", "msg") if name in reply)
        parts = urlsplit(self.hook.url)
        secrets = re.findall(r"[^/&=]{6,}", f"{parts.path}/{parts.query}/{parts.password or ''}")
        for secret in filter(None, [*secrets, *map(unquote, secrets), self.hook.secret]):
            said = said.replace(secret, "***")
        return " ".join(said.encode(errors="replace").decode().split())[:_QUOTED_CHARACTERS]


def _as_object(reply: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(reply), dict):
            return parsed
    return {}


@dataclass(frozen=True)
class _Email:
    settings: SiteSettings
    key = medium = "email"

    def takes(self, notification: Notification) -> bool:
        return True

    def send(self, notification: Notification) -> None:
        from prefect.blocks.notifications import AppriseNotificationBlock

        block = AppriseNotificationBlock(url=self._url())
        try:
            with block.raise_on_failure():
                block.notify(notification.body, notification.subject)
        except Exception:  # The libraries' own messages quote the URL, and with it the secret.
            raise InputError("notices.email_undelivered") from None

    def _url(self) -> str:
        if not self.settings.mail_server:
            raise InputError("notices.no_mail_server")
        server, recipients = urlsplit(self.settings.mail_server), self.settings.notify_email
        login = unquote(server.username or "")
        # A password never travels in the clear.
        mode = "ssl" if server.scheme == "smtps" else "starttls" if login else "insecure"
        options = {
            "smtp": server.hostname,
            "mode": mode,
            "from": f"day28 <{login if '@' in login else recipients[0]}>",
            "to": ",".join(recipients),
            "format": "text",
        }
        scheme = "mailto" if mode == "insecure" else "mailtos"
        return f"{scheme}://{server.netloc}?{urlencode(options, quote_via=quote)}"
