"""Results as people read them: sentences, figures, the equation and the report."""
