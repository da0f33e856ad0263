"""How often each table's test set has been revealed. It outlives undo, restarts and reshuffles.

A table's page of the ledger has one line for each reveal, which stands for the settings at the
time. Lines are only ever appended, so several windows can share it.
"""

from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from engine.runtime.files import state_folder, write_failure
from engine.runtime.formatting import counted
from engine.study.schema import Source, Study


class Reveals(msgspec.Struct, frozen=True):
    fingerprint: str = ""  # Of the table that holds the test rows.
    settings: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return len(self.settings)

    def changed_since(self, study: Study) -> bool:
        return bool(self.settings) and set(self.settings) != {settings_digest(study)}

    def sentence(self, study: Study) -> str:
        if not self.count:
            return "The test set has never been revealed."
        times = "once" if self.count == 1 else counted(self.count, "time")
        sentence = f"The test set has been revealed {times}."
        if self.changed_since(study):
            sentence += (
                " Settings changed after a reveal, so the test error may flatter the model"
                " (information leak)."
            )
        return sentence


def settings_digest(study: Study) -> str:
    """Stands for all that shapes the selected model and its test error."""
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
    return sha256(msgspec.json.encode(shaping)).hexdigest()[:16]


def _page(fingerprint: str) -> Path:
    return state_folder() / f"reveals-{sha256(fingerprint.encode()).hexdigest()[:32]}.txt"


def read_reveals(fingerprint: str) -> Reveals:
    try:
        lines = _page(fingerprint).read_text("ascii", "replace").split()
    except OSError:
        lines = []
    return Reveals(fingerprint, tuple(lines))


def record_reveal(fingerprint: str, study: Study) -> None:
    _append(fingerprint, (settings_digest(study),))


def merge_reveals(saved: Reveals) -> None:
    """Take in a saved study's copy: the larger count wins."""
    if missing := saved.settings[read_reveals(saved.fingerprint).count :]:
        _append(saved.fingerprint, missing)


def _append(fingerprint: str, lines: tuple[str, ...]) -> None:
    page = _page(fingerprint)
    try:
        with page.open("a", encoding="ascii", errors="replace") as stream:
            stream.write("".join(f"{line}\n" for line in lines))
    except OSError as error:
        raise write_failure(page, error.strerror or str(error)) from error
