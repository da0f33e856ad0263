"""Plots and the report as files."""
