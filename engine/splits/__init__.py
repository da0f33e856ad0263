"""Table and study to row indices for each set and each fit."""
