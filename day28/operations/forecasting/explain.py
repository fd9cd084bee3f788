"""Why the champion forecasts what it does, as SHAP values over the site's own columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from day28.domain.columns import CEMENT_TYPE, SAMPLE_ID, Kind
from day28.domain.errors import NotFoundError
from day28.domain.messages import ColumnName, Message, mpa
from day28.evaluation.folds import in_time_order
from day28.models.base import StrengthRegressor
from day28.operations.kinds.forecasting import FORECASTING, model_inputs
from day28.storage.sites import Site

_SITE_ROWS = 120
_DEPENDENCE_PLOTS = 6
_WORTH_A_MENTION_MPA = 0.05


@dataclass(frozen=True)
class Explained:
    """`effects` are in MPa and, with `base`, sum to each row's forecast. `inputs` has the same shape."""

    inputs: pd.DataFrame
    effects: pd.DataFrame
    base: np.ndarray

    @property
    def ranking(self) -> list[str]:
        """The inputs that have any effect, the greatest mean effect first."""
        size = self.effects.abs().mean().sort_values(ascending=False)
        return size.index[size > 1e-9].tolist()

    @property
    def varied(self) -> list[str]:
        """The first few of the ranking that take more than one value, as a dependence plot needs."""
        return [name for name in self.ranking if self.inputs[name].nunique() > 1][:_DEPENDENCE_PLOTS]

    def reasons(self, kind: Kind, most: int = 2) -> list[Message]:
        """Each row's greatest effects. Being of its type is no reason for a sample's strength."""
        reasons = []
        for _, effects in self.effects.drop(columns=CEMENT_TYPE, errors="ignore").iterrows():
            largest = effects.abs().nlargest(most)
            names = largest.index[largest >= _WORTH_A_MENTION_MPA]
            each = [
                Message("reasons.effect", column=ColumnName(name, kind), effect=mpa(effects[name]))
                for name in names
            ]
            reasons.append(Message("reasons.effects", effects=each))
        return reasons


def explain(model: StrengthRegressor, inputs: pd.DataFrame) -> Explained:
    attribution = model.attribute(inputs)
    effects = pd.DataFrame(attribution.values, index=inputs.index, columns=attribution.names)
    return Explained(inputs.reindex(columns=attribution.names), effects, attribution.base)


def explain_site(site: Site, model: StrengthRegressor, samples: pd.DataFrame) -> Explained | None:
    """The newest samples that have a result, or None where there is none."""
    newest = FORECASTING[site.kind].finished(site, model, samples).tail(_SITE_ROWS)
    return explain(model, newest) if len(newest) else None


def inputs_for_target(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    """The same, for a forecast of the site's target."""
    return FORECASTING[site.kind].at_target(site, model_inputs(site, samples), samples)


def find_sample(site: Site, samples: pd.DataFrame, name: str) -> int:
    """The key of the newest sample with this id or else this mix's name. `#12` names the key itself."""
    for _, names in samples.reindex(columns=[SAMPLE_ID, "mix_name"]).items():
        if len(named := in_time_order(samples[names == name])):
            return int(named.index[-1])
    if name.startswith("#") and name[1:].isdecimal() and int(name[1:]) in samples.index:
        return int(name[1:])
    raise NotFoundError("reasons.unknown_sample", site=site.name, name=name)
