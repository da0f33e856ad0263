"""Plumbing that knows nothing of models: jobs, workers, errors, safe files and formatting."""
