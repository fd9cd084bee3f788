"""A site's open questions and their answers, and withdrawing or restoring a value or a sample."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from day28.domain.requests import Entered
from day28.operations.data import questions, withdrawals
from day28.services.api.changing import Change
from day28.services.api.record_models import Question
from day28.services.api.results import Stored, stored
from day28.services.api.samples import Sample
from day28.services.dependencies import CurrentSite, CurrentWorkspace
from day28.services.errors import API_VOICE
from day28.services.turns import in_turn

router = APIRouter(prefix="/v1/sites/{site}", tags=["Questions and withdrawals"])

Column = Annotated[str | None, Field(max_length=200, description="Leave it out for the whole sample.")]


class Questions(BaseModel):
    site: str
    questions: list[Question]


class Answer(Entered):
    choice: str = Field(max_length=200, description="The name of one of the question's choices.")


class Restoring(Entered):
    column: Column = None


class Withdrawing(Restoring):
    reason: str = Field(min_length=1, max_length=500, description="Why; reports list it.")


@router.get("/questions")
def open_questions(workspace: CurrentWorkspace, site: CurrentSite) -> Questions:
    """What has two readings, and is not used until someone answers. Oldest first."""
    return Questions(site=site.name, questions=API_VOICE.as_json(questions.open_questions(workspace, site)))


@router.post("/questions/{question}/answer")
@in_turn
def answer(change: Change, question: int, sent: Answer) -> Stored:
    """Answer a question. The answer is a load, and can be undone as one."""
    report = questions.answer(change.workspace, change.site, question, sent.choice, change.now, change.by)
    return stored(change, report)


@router.post("/samples/{sample:path}/withdraw")
@in_turn
def withdraw(change: Change, sample: Sample, sent: Withdrawing) -> Stored:
    """Take a value or a sample out of use. Its history stays."""
    workspace, site = change.workspace, change.site
    key = withdrawals.sample_key(workspace, site, sample)
    report = withdrawals.withdraw(workspace, site, key, sent.column, sent.reason, change.now, change.by)
    return stored(change, report)


@router.post("/samples/{sample:path}/restore")
@in_turn
def restore(change: Change, sample: Sample, sent: Restoring) -> Stored:
    """Put a withdrawn value or sample back into use."""
    workspace, site = change.workspace, change.site
    key = withdrawals.sample_key(workspace, site, sample)
    return stored(change, withdrawals.restore(workspace, site, key, sent.column, change.now, change.by))
