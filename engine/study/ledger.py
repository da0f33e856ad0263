"""How often each table's test set has been revealed. It outlives undo, restarts and reshuffles.

Each table has a file with one line for each reveal: a digest of the settings at the time. Lines
are only ever appended, so several windows can share the file.
"""

from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from engine.runtime.files import state_folder, write_failure
from engine.study import schema
from engine.study.schema import Source, Study

# The fields of format version 1, in its order. Never add to this: saved digests depend on it.
ALWAYS_HASHED: dict[type, str] = {
    schema.Study: "data deploy outside columns sampling fitting model point metric patience "
    "bayes_error pins answered shown title note",
    schema.Source: "path pasted recipe bundled reading",
    schema.Recipe: "function rows noise shift draw",
    schema.Reading: "encoding separator sheet header_row decimal date_order missing_codes "
    "column_codes kinds",
    schema.Columns: "target task features exclude",
    schema.Sampling: "split scheme folds repeats seed time time_gap group sets copies_together "
    "deploy_where",
    schema.Fitting: "max_degree lambdas interactions learning_rate epochs batch_size stop_at",
    schema.Predicted: "set_column actual_column predicted_column test_as_validation",
    schema.Logged: "logs measure",
    schema.EnteredErrors: "train val train_val test",
}


class Reveals(msgspec.Struct, frozen=True):
    fingerprint: str = ""  # Of the table that holds the test rows.
    settings: tuple[str, ...] = ()  # A digest for each reveal.

    @property
    def count(self) -> int:
        return len(self.settings)

    def changed_since(self, study: Study) -> bool:
        return bool(self.settings) and set(self.settings) != {settings_digest(study)}


def settings_digest(study: Study) -> str:
    """A hash of the settings that affect the selected model and its test error."""
    data, deploy = (each and Source(reading=each.reading) for each in (study.data, study.deploy))
    shaping = replace(
        study,
        data=data,
        deploy=deploy,
        point=tuple(sorted(study.point)),
        patience=None,
        bayes_error=None,
        pins=(),
        answered=(),
        shown=(),
        title="",
        note="",
    )
    return sha256(msgspec.json.encode(_hashed(shaping))).hexdigest()[:16]


def _hashed(value: object) -> object:
    """A setting as plain values. A field that is newer than `ALWAYS_HASHED` counts only when it
    is off its default, so adding one changes no digest that is already saved."""
    if isinstance(value, tuple):
        return [_hashed(each) for each in value]
    if not isinstance(value, msgspec.Struct):
        return value
    names = next(
        (each for kind, each in ALWAYS_HASHED.items() if isinstance(value, kind)), ""
    ).split()
    for field in sorted(msgspec.structs.fields(value), key=lambda field: field.name):
        default = field.default_factory() if callable(field.default_factory) else field.default
        if field.name not in names and getattr(value, field.name) != default:
            names.append(field.name)
    tag = value.__struct_config__.tag
    return ({"type": tag} if tag else {}) | {name: _hashed(getattr(value, name)) for name in names}


def _ledger_file(fingerprint: str) -> Path:
    return state_folder() / f"reveals-{sha256(fingerprint.encode()).hexdigest()[:32]}.txt"


def read_reveals(fingerprint: str) -> Reveals:
    try:
        lines = _ledger_file(fingerprint).read_text("ascii", "replace").split()
    except OSError:
        lines = []
    return Reveals(fingerprint, tuple(lines))


def record_reveal(fingerprint: str, study: Study) -> None:
    _append(fingerprint, (settings_digest(study),))


def merge_reveals(saved: Reveals) -> None:
    """Add the reveals that a saved study records beyond the ledger's count."""
    if missing := saved.settings[read_reveals(saved.fingerprint).count :]:
        _append(saved.fingerprint, missing)


def _append(fingerprint: str, lines: tuple[str, ...]) -> None:
    path = _ledger_file(fingerprint)
    try:
        with path.open("a", encoding="ascii", errors="replace") as stream:
            stream.write("".join(f"{line}\n" for line in lines))
    except OSError as error:
        raise write_failure(path, error) from error
