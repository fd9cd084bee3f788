"""Forecasts for dated pours of production concrete."""

from day28.models.pours.regressor import PourRegressor

__all__ = ["PourRegressor"]
