"""Warnings about the table and the split, each with its remedy."""
