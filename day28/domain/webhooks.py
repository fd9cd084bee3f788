"""A site's webhooks, and the chat service behind each."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Literal, Self, cast, get_args
from urllib.parse import parse_qsl, urldefrag, urlsplit

from day28.domain.errors import InputError

Service = Literal["slack", "teams", "wecom", "dingtalk", "feishu", "json"]

# By its host, or by its path, which a relay on the plant's network keeps.
_SERVICES: dict[Service, str] = {
    "slack": r"^hooks\.slack(-gov)?\.com/",
    "teams": r"^[^/]*\.(logic\.azure\.\w+|powerplatform\.com|webhook\.office\.com)/"
    r"|/triggers/manual/paths/invoke$",
    "wecom": r"^qyapi\.weixin\.qq\.com/|/cgi-bin/webhook/send$",
    "dingtalk": r"^oapi\.dingtalk\.com/|/robot/send$",
    "feishu": r"^open\.(feishu\.cn|larksuite\.com)/|/open-apis/bot/v2/hook/",
}


@dataclass(frozen=True)
class Hook:
    """After its URL may stand `#service=NAME`, and `#secret=KEY` for a robot that wants a signature."""

    url: str = field(repr=False)
    service: Service
    secret: str = field(repr=False)

    @classmethod
    def of(cls, written: str) -> Self:
        url, fragment = urldefrag(written)
        options, parts = dict(parse_qsl(fragment.replace("+", "%2B"))), urlsplit(url)
        place = f"{parts.hostname}{parts.path or '/'}"
        known = (service for service, pattern in _SERVICES.items() if re.search(pattern, place))
        service = options.get("service") or next(known, "json")
        if service not in get_args(Service):
            raise InputError("notices.unknown_service", known=get_args(Service))
        return cls(url, cast(Service, service), options.get("secret", ""))

    @property
    def key(self) -> str:
        """Names it in the outbox, and gives no secret away."""
        return f"webhook {hashlib.sha256(self.url.encode()).hexdigest()[:12]}"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


def listed(urls: str | None) -> list[str]:
    """They are separated by spaces, or by a comma before the next one."""
    return re.split(r"\s*[,\s]\s*(?=https?://)", urls.strip()) if urls else []
