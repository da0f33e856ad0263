"""Strong, diverse models whose lowest held-out error estimates the Bayes error."""
