"""Exact SHAP values of `auto`, which is linear for any one type and pattern of measured inputs.

φⱼ = βⱼ (xⱼ - mean of xⱼ in the background)
"""

import numpy as np
import shap

from day28.models.base import Attribution
from day28.models.cement.auto import AutoModel
from day28.models.cement.encoding import Inputs
from day28.models.cement.linear_stage import StageModel


def linear_shap(model: AutoModel, rows: np.ndarray, background: np.ndarray) -> Attribution:
    """Each number counts by how far it lies from the usual for its type; type and mill by their levels."""
    encoding = model.encoding
    inputs, typical = encoding.inputs(rows, raw_strengths=True), encoding.inputs(background)

    def terms(stage: StageModel, of: Inputs) -> np.ndarray:
        types, mills = of.codes.T
        numbers = np.nan_to_num(encoding.deviations(of))
        return np.column_stack([numbers, stage.type_levels[types], stage.mill_levels[mills]])

    values = np.empty(rows.shape)
    for members, stage, line in model.lines(inputs):
        usual = terms(stage, typical).mean(axis=0, keepdims=True)
        explainer = shap.LinearExplainer((np.append(line.slopes, [1.0, 1.0]), 0.0), usual)
        values[members] = explainer.shap_values(terms(stage, inputs.take(members)))
    return Attribution(encoding.columns, values, model.centre(rows) - values.sum(axis=1))
