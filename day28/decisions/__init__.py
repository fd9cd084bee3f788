"""What a lab decides with results and forecasts. Pure, like the models: it needs no workspace."""
