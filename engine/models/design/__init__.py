"""From a dataset's columns to a model's inputs: encodings, polynomial terms and their limits."""
