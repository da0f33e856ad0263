"""`fitlens run`: the window's job without a display."""
