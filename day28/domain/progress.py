"""How a long operation tells its caller how far it is."""

from collections.abc import Callable

from day28.domain.messages import Message

Progress = Callable[[Message], None]


def silent(_step: Message) -> None:
    """For callers that show no progress."""
