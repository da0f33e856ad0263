"""The study's settings by name, for the window, the command line, advice and checks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from engine.runtime.errors import InputError
from engine.study.schema import Columns, Fitting, Preparing, Reading, Recipe, Sampling, Study

# New values by setting name: what a panel, a piece of advice or a remedy asks for.
Changes = Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    name: str
    path: tuple[str, ...]
    annotation: Any
    default: Any
    title: str
    description: str  # Empty for a setting that has no command-line option of its own.

    @property
    def shape(self) -> msgspec.inspect.Type:
        """The type of a value other than None, with its bounds or choices."""
        return _unwrapped(msgspec.inspect.type_info(self.annotation))

    def of(self, study: Study) -> Any:
        value: Any = study
        for step in self.path:
            value = getattr(value, step, self.default)
        return value

    def checked(self, value: Any) -> Any:
        try:
            plain = msgspec.to_builtins(value, enc_hook=lambda number: number.item())
            return msgspec.convert(plain, self.annotation, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{self.title} cannot be {value!r}. {self._allowed_values()}"
            ) from error

    def _allowed_values(self) -> str:
        shape = self.shape
        if isinstance(shape, msgspec.inspect.LiteralType):
            return f"Choose from {', '.join(map(str, shape.values))}."
        if isinstance(shape, msgspec.inspect.IntType | msgspec.inspect.FloatType):
            kind = "a whole number" if isinstance(shape, msgspec.inspect.IntType) else "a number"
            low = f"above {shape.gt:g}" if shape.ge is None else f"from {shape.ge:g}"
            high = f" to {shape.le:,.0f}" if shape.le is not None and shape.le < 1e15 else ""
            return f"Give {kind} {low}{high}."
        return f"{self.description} Numbers must be finite and not negative.".strip()


def _unwrapped(shape: msgspec.inspect.Type) -> msgspec.inspect.Type:
    if isinstance(shape, msgspec.inspect.Metadata):
        return _unwrapped(shape.type)
    if isinstance(shape, msgspec.inspect.UnionType):
        return _unwrapped(shape.types[0])
    return shape


def _declared(section: type[Struct], *path: str) -> dict[str, Setting]:
    settings = {}
    for field in msgspec.structs.fields(section):
        extras = get_args(field.type)[1:] if get_origin(field.type) is Annotated else ()
        meta = next((extra for extra in extras if extra.title), Meta())
        settings[field.name] = Setting(
            name=field.name,
            path=(*path, field.name),
            annotation=field.type,
            default=getattr(section(), field.name),
            title=meta.title or field.name.capitalize(),
            description=meta.description or "",
        )
    return settings


SETTINGS: dict[str, Setting] = {
    **_declared(Columns, "columns"),
    **_declared(Sampling, "sampling"),
    **_declared(Preparing, "preparing"),
    **_declared(Study),
    **_declared(Fitting, "fitting"),
    **_declared(Reading, "data", "reading"),
}
OPTIONS = [setting for setting in SETTINGS.values() if setting.description]
RECIPE_SETTINGS = _declared(Recipe, "data", "recipe")  # Only generated data has these.


def changed(study: Study, changes: Changes) -> Study:
    """The study with just these values set. Raises InputError for one out of bounds.

    What a user asks for goes through `edits.edited`, which also clears what it makes stale.
    """
    for name, value in changes.items():
        setting = SETTINGS[name]
        study = _replaced(study, setting.path, setting.checked(value))
    return study


def _replaced(section: Any, path: tuple[str, ...], value: Any) -> Any:
    step, *rest = path
    inner = _replaced(getattr(section, step), tuple(rest), value) if rest else value
    return replace(section, **{step: inner})
