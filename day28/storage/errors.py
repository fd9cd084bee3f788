"""The one fault of a store that is worth another try."""

from day28.domain.errors import WorkspaceError


class UnavailableError(WorkspaceError, OSError):
    """A store that is down or full. It may pass, so tasks try again."""
