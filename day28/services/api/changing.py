"""What the routes that change a site share: who is asking, and the quick steps before the answer."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from day28.domain.messages import Message
from day28.domain.progress import silent
from day28.operations.running.after_change import Renewed, follow_changes
from day28.operations.running.owed import ask_for
from day28.operations.training.due import training_due
from day28.services.alarms import sound_alarms
from day28.services.dependencies import CurrentSite, CurrentWorkspace, Editor, Now
from day28.services.turns import TakesTurns
from day28.storage.sites import get_site


@dataclass
class ChangeRequest(TakesTurns):
    workspace: CurrentWorkspace
    site: CurrentSite
    user: Editor
    now: Now

    @property
    def by(self) -> str:
        return self.user.name

    def follow(self) -> tuple[Renewed, Message | None]:
        """Also gives the reason for a training that has become due. That waits for no lull."""
        renewed = follow_changes(self.workspace, self.site.name, self.now, silent, sound_alarms)
        self.site = get_site(self.workspace, self.site.name)
        due = training_due(self.workspace, self.site, self.now)
        if due and renewed.changes:
            ask_for(self.workspace, self.site, self.now, self.by)
        return renewed, due


Change = Annotated[ChangeRequest, Depends()]
