"""One file for each plot. The catalogue finds the `PLOTS` of every module here."""
