"""Each module makes one plot or a few related ones, in `PLOTS`, where the catalogue finds them."""
