"""From tables to what models see: the sample, its target, its columns and the metrics."""
