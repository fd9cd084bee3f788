"""Forecasts of a cement's compressive strength."""

from day28.models.cement.regressor import CementRegressor

__all__ = ["CementRegressor"]
