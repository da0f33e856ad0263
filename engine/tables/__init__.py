"""File to Table: typed columns, plus notes on how they were read."""
