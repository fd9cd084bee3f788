"""Strength forecasting for cement plants and concrete labs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from day28.domain.messages import Message

if TYPE_CHECKING:
    from day28.domain.errors import Day28Error
    from day28.models.cement import CementRegressor
    from day28.models.concrete import ConcreteRegressor
    from day28.models.pours import PourRegressor
    from day28.presentation.python.conformity import check_conformity
    from day28.presentation.python.design import design_mixes, next_trials
    from day28.presentation.python.mill import advise_mill

__all__ = [
    "CementRegressor",
    "ConcreteRegressor",
    "Day28Error",
    "PourRegressor",
    "advise_mill",
    "check_conformity",
    "design_mixes",
    "next_trials",
]

# Loaded on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "CementRegressor": "day28.models.cement",
    "ConcreteRegressor": "day28.models.concrete",
    "Day28Error": "day28.domain.errors",
    "PourRegressor": "day28.models.pours",
    "advise_mill": "day28.presentation.python.mill",
    "check_conformity": "day28.presentation.python.conformity",
    "design_mixes": "day28.presentation.python.design",
    "next_trials": "day28.presentation.python.design",
}


def _plain_wording(message: Message) -> str:
    from day28.presentation.voice import PLAIN

    return PLAIN.say(message)


Message.plain_wording = _plain_wording


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'day28' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
