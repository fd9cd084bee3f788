from contextlib import contextmanager

import pytest

from day28.domain.errors import Day28Error


@contextmanager
def refused(code, error=Day28Error, /, **params):
    """The block raises an error that holds this code, and whose own message has these parameters."""
    with pytest.raises(error) as caught:
        yield caught
    message = caught.value.message
    assert code in message.codes(), repr(message)
    assert {name: message.params[name] for name in params} == params
    assert str(message)
