"""Results as plain descriptions of plots and of the report. Nothing here fits a model."""
