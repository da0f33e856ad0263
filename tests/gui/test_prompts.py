from pathlib import Path

import pytest

from gui.widgets import prompts


@pytest.mark.parametrize(
    ("typed", "kind", "name"),
    [
        ("a.html", "Page (*.html)", "a.html"),
        ("a.pdf", "Page (*.html)", "a.pdf"),
        ("a.html", "PDF (*.pdf)", "a.pdf"),
        ("a.v2", "PDF (*.pdf)", "a.v2.pdf"),
        ("taken", "PDF (*.pdf)", None),
    ],
)
def test_a_saved_file_gets_its_suffix_and_replaces_none_unasked(
    monkeypatch, tmp_path, typed, kind, name
):
    (tmp_path / "taken.pdf").touch()
    monkeypatch.setattr(
        prompts.QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / typed), kind)
    )
    monkeypatch.setattr(prompts, "ask", lambda *_: None)
    path = prompts.file_to_save(None, "", Path("a"), {".html": "Page", ".pdf": "PDF"})
    assert path == (name and tmp_path / name)


@pytest.mark.parametrize(("first", "answer"), [("Save", "Save"), (prompts.REPLACE, None)])
def test_enter_never_replaces_a_file(qapp, monkeypatch, first, answer):
    monkeypatch.setattr(prompts.QMessageBox, "exec", lambda box: box.defaultButton().click())
    assert prompts.ask(None, "Well?", [first]) == answer
