"""The pages in the middle of the window that are not plots."""
