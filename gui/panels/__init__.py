"""The panels beside the plots. Each shows results and sends changes to the workspace."""
