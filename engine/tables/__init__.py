"""Reading a file into a table of typed columns, with notes on how it was read."""
