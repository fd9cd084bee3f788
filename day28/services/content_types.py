"""A file with its type, whatever the Windows registry says: browsers block a script sent as plain text."""

from collections.abc import Mapping
from mimetypes import MimeTypes
from pathlib import Path

from fastapi.responses import FileResponse

# A new instance has Python's own table, and nothing from the system.
_TYPES = MimeTypes().types_map[True] | {".js": "text/javascript", ".woff2": "font/woff2"}


def file_response(path: Path, headers: Mapping[str, str] | None = None) -> FileResponse:
    return FileResponse(path, headers=headers, media_type=_TYPES.get(path.suffix, "application/octet-stream"))
