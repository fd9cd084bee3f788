"""Uploading a workbook, and confirming how it is read."""

from pathlib import PureWindowsPath
from uuid import UUID

from fastapi import Response, UploadFile
from pydantic import TypeAdapter, ValidationError

from day28.domain.errors import InputError
from day28.operations.data import uploads
from day28.operations.data.ingest import ReadOptions
from day28.operations.data.template import template
from day28.services.dashboard.page import Fields, OnSite, SitePage, download, page_router, prefixed
from day28.validation.sizes import MAX_FILE_MB

router = page_router()
_MAPPING = TypeAdapter(dict[str, str])


@router.get("/upload")
def upload_form(page: OnSite) -> Response:
    return page.show("upload.html", megabytes=MAX_FILE_MB)


@router.post("/upload")
def upload(page: OnSite, files: list[UploadFile], fields: Fields) -> Response:
    """A workbook whose columns the site has confirmed before is loaded at once."""
    contents = [(PureWindowsPath(file.filename).name, file.file.read()) for file in files if file.filename]
    if not contents:
        raise InputError("no file was chosen; choose the lab's workbook")
    kept, review = uploads.keep_upload(page.workspace, page.site, contents, _options(fields), page.now)
    if review.is_routine and "review" not in fields:
        return _load(page, kept)
    return page.go(page.url(f"/upload/{kept.token}"))


@router.get("/upload/{token}")
def review(page: OnSite, token: UUID) -> Response:
    kept = uploads.get_upload(page.workspace, page.site, token)
    found = uploads.review_upload(page.workspace, page.site, kept)
    choices = uploads.column_choices(page.site.kind, found.columns)
    return page.show("review.html", upload=kept, review=found, choices=choices)


@router.post("/upload/{token}")
def confirm(page: OnSite, token: UUID, fields: Fields) -> Response:
    kept = uploads.get_upload(page.workspace, page.site, token)
    found = uploads.review_upload(page.workspace, page.site, kept, _options(fields))
    if found.questions or "load" not in fields:
        return page.go(page.url(f"/upload/{token}"))
    return _load(page, kept)


@router.get("/template.xlsx")
def empty_workbook(page: OnSite) -> Response:
    return download(template(page.site.kind), f"{page.site.kind}-results.xlsx")


def _load(page: SitePage, upload: uploads.Upload) -> Response:
    page.start("load", str(upload.token))
    return page.go(page.url())


def _options(fields: dict[str, str]) -> ReadOptions:
    """Only the columns that the person changed are mapped: the others stay as day28 recognises them."""
    mapping = {}
    for row, header in prefixed(fields, "header").items():
        target = ":".join(filter(None, (fields.get(f"target.{row}"), fields.get(f"unit.{row}"))))
        if target and target != fields.get(f"was.{row}"):
            mapping[header] = target
    for answer in filter(None, prefixed(fields, "answer").values()):
        try:
            mapping |= _MAPPING.validate_json(answer)
        except ValidationError:
            raise InputError("this answer is not one of the choices; reload the page") from None
    sheets = tuple(filter(None, map(str.strip, fields.get("sheets", "").splitlines())))
    dates, decimal, encoding = (fields.get(name) or None for name in ("dates", "decimal", "encoding"))
    return ReadOptions(mapping, dates, decimal, encoding, sheets)
