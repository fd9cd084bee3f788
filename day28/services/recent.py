"""What a worker remembers of the database between requests."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Generic, TypeVar

Value = TypeVar("Value")

# How long a promotion, a new limit or a revocation may take to reach every worker.
FRESH_SECONDS = 0.1


class Recent(Generic[Value]):
    """The result of a blocking call, which is made again, off the event loop, once it has aged."""

    _value: Value

    def __init__(self, read: Callable[[], Value]) -> None:
        self._read = read
        self._lock = asyncio.Lock()
        self._expires = 0.0

    async def get(self) -> Value:
        if monotonic() >= self._expires:
            async with self._lock:
                if monotonic() >= self._expires:
                    await asyncio.to_thread(self.get_in_thread)
        return self._value

    def get_in_thread(self) -> Value:
        """For callers off the event loop."""
        if monotonic() >= self._expires:
            self._value = self._read()
            self._expires = monotonic() + FRESH_SECONDS
        return self._value

    def forget(self) -> None:
        self._expires = 0.0
