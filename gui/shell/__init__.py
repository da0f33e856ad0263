"""The main window, with its menus and status bar."""
