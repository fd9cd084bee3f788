"""Sends finished text through one of Prefect's notification blocks, which need no Prefect server."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from day28.domain.errors import InputError
from day28.domain.settings import SiteSettings
from day28.storage.sites import Site


@dataclass(frozen=True)
class Notification:
    subject: str
    body: str


def channels(site: Site) -> list[str]:
    wanted = {"webhook": site.settings.notify_webhook, "email": site.settings.notify_email}
    return [channel for channel, address in wanted.items() if address]


def send(site: Site, channel: str, notification: Notification) -> None:
    block = _webhook(site) if channel == "webhook" else _email(site.settings)
    try:
        with block.raise_on_failure():
            block.notify(notification.body, notification.subject)
    except Exception:  # The libraries' own messages quote the URL, and with it the secret.
        raise InputError(
            "notices.webhook_undelivered" if channel == "webhook" else "notices.email_undelivered"
        ) from None


def _webhook(site: Site) -> Any:
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    fields = {
        "site": "{{name}}",
        "subject": "{{subject}}",
        "body": "{{body}}",
        "text": "{{subject}}\n{{body}}",
    }
    return CustomWebhookNotificationBlock(name=site.name, url=site.settings.notify_webhook, json_data=fields)


def _email(settings: SiteSettings) -> Any:
    from prefect.blocks.notifications import AppriseNotificationBlock

    if not settings.mail_server:
        raise InputError("notices.no_mail_server")
    server = urlsplit(settings.mail_server)
    login = unquote(server.username or "")
    # A password never travels in the clear.
    mode = "ssl" if server.scheme == "smtps" else "starttls" if login else "insecure"
    options = {
        "smtp": server.hostname,
        "mode": mode,
        "from": f"day28 <{login if '@' in login else settings.notify_email[0]}>",
        "to": ",".join(settings.notify_email),
        "format": "text",
    }
    scheme = "mailto" if mode == "insecure" else "mailtos"
    return AppriseNotificationBlock(url=f"{scheme}://{server.netloc}?{urlencode(options, quote_via=quote)}")
