"""From losses and set labels to the ladder, a verdict and advice. It knows no model family."""
