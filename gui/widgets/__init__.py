"""Controls that know nothing of studies."""
