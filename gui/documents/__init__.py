"""Plots and the report, drawn as the content of files."""
