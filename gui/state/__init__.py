"""The open study, its background thread, and what is remembered between launches."""
