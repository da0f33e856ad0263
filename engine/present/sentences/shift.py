"""How the rows that a model is judged on differ from those that it learns from."""

from engine.analyses.shift import ColumnShift, Shift
from engine.runtime.formatting import counted, listed, percent

TEMPLATES = {
    "level_grew": "“{level}” makes up {new:percent}, against {old:percent}",
    "missing_changed": "{new:percent} of its cells are missing, against {old:percent}",
    "median_moved": "its median is {new}, against {old}",
    "mean_moved": "its mean is {new}, against {old}",
    "spread_changed": "its middle 80% runs from {new[0]} to {new[2]}, against {old[0]} to {old[2]}",
}


def shift_sentence(shift: Shift) -> str:
    target = next(each for each in shift.columns if each.is_target)
    where = f"in the {shift.other} data"
    if shift.moved:
        text = f"{counted(len(shift.moved), 'column')} moved {where}: {listed(shift.moved)}."
        text += f" So did the target, “{target.name}”." if target.moved else ""
    elif target.moved:
        text = f"The target, “{target.name}”, moved {where}, though no other column did."
    else:
        text = f"No column clearly moved {where}."
    return f"{text} {percent(shift.outside)} of those rows lie outside the training range."


def column_sentence(column: ColumnShift, other: str, change: str) -> str:
    """`change` is the column's change in words."""
    if not column.moved:
        return f"“{column.name}” shows no clear change in the {other}."
    sentence = f"“{column.name}” differs in the {other}: {change} in training."
    if column.outside >= 0.005:
        where = "has a value not seen in" if column.labels else "lies outside the range of"
        sentence += f" {percent(column.outside)} of it {where} the training rows."
    return sentence
