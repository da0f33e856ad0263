"""Results as plain descriptions of plots. Nothing here fits a model."""
