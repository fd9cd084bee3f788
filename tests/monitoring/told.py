"""What a site has told, as messages."""

import sqlalchemy as sa

from day28.domain.messages import Message
from day28.storage.schema import notices


def sent_lines(workspace, received):
    """The notices whose wording makes up these notifications, line by line."""
    with workspace.read() as connection:
        worded = {str(each): each for each in connection.scalars(sa.select(notices.c.text))}
    return [worded[line] for each in received for line in each["body"].splitlines()]


def subject(topic, site="plant", simulated=True):
    return str(Message("notices.subject", site=site, simulated=simulated, topic=topic))


def parts(value, code):
    """The parameters of each message with this code, however deep it lies."""
    if isinstance(value, Message):
        return [value.params] * (value.code == code) + parts(tuple(value.params.values()), code)
    return [found for each in value for found in parts(each, code)] if isinstance(value, tuple | list) else []


def figure(value):
    """The number in a quantity, or in the message that rounds one."""
    return (value.params["value"] if isinstance(value, Message) else value).value


def results_named(value):
    return [(each["sample"], figure(each["value"])) for each in parts(value, "alerts.result")]
