"""The true alarms on the real tables, with a reason each. They are model-labelled.

A key is a table, a kind of check and its columns. Any other alarm counts as false.
"""

RARE_CLASSES = {
    "lending_club": ("Class", "5% of the loans are bad"),
    "nassCDS": ("dead", "5% of the occupants died"),
    "Caravan": ("Purchase", "6% of the customers bought"),
    "mammography": ("column 7", "2% of the spots are calcifications"),
    "taxi": ("tip", "8% of the rides have no tip"),
}
TRUE_ALARMS = {
    **{(name, "imbalance", column): why for name, (column, why) in RARE_CLASSES.items()},
    **{
        (name, "small_set"): f"{why}, so a small sample has under 10 of them"
        for name, (_, why) in RARE_CLASSES.items()
    },
    ("NMES1988", "imbalance", "health"): "80% of the people are of average health",
    ("txhousing", "groups", "city"): "A panel: each city is measured every month",
    ("gapminder", "groups", "country"): "A panel: each country is measured every year",
    ("Chicago", "time_order", "date"): "A daily series",
    ("airfare", "time_order"): "Each route's four years follow one another",
    ("parkinsons_updrs", "time_order"): "Each patient's recordings follow one another",
    ("california_housing", "time_order"): "Neighbouring districts follow one another",
    ("Caravan", "duplicates"): "A tenth of the rows repeat another in all 86 columns",
    ("scorecard", "duplicates"): "A college's branches each repeat its figures",
    ("winequality-white", "duplicates"): "A fifth of the rows repeat 11 measurements exactly",
    ("Chicago", "outliers"): "Public holidays, with a seventh of the usual riders",
    ("gss_wages", "outliers"): "A few top incomes, at fixed values far above the rest",
}
