from day28.domain.messages import Message


def inside(said, code):
    """The parameters of each message with this code, in a message or a list of them, however deep."""
    if isinstance(said, Message):
        return [said.params] * (said.code == code) + inside(list(said.params.values()), code)
    return [each for part in said for each in inside(part, code)] if isinstance(said, list | tuple) else []


def left_out(notes):
    """The code of the reason for each sheet that was not read."""
    return {each["sheet"]: each["reason"].code for each in inside(notes, "reading.sheet_left_out")}
