"""Splitting a table's rows into sets, and into the folds of each fit."""
