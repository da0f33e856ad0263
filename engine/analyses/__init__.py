"""Analyses: each decides which fits to make, and streams what they show."""
