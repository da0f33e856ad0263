"""Colours, line styles and the style sheet, in light and dark."""
