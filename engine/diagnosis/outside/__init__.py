"""Models trained elsewhere, known by their predictions, their training logs or their errors."""
