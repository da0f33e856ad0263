import base64
import gc
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication, QImage, QPainter, QTextDocument
from PySide6.QtSvg import QSvgRenderer

from engine.present.figures.catalogue import figures_of
from engine.present.report.blocks import Listing, Report, Text
from engine.runtime.files import write_all
from engine.runtime.formatting import number
from engine.runtime.jobs import finish
from gui.documents.rendering import PLOT_FORMATS, plot_files, report_bytes
from gui.documents.report import pdf_report
from gui.panels.ladder import LadderChart
from gui.plots.pictures import Picture, copy_figure
from tests.engine.present.cases import FORMULA, LONG_NAME, MARKUP, by_key, finished
from tests.gui.driver import notices, plots, settle, wait_until
from tests.studies import noisy_cubic, write_table

SVG = "{http://www.w3.org/2000/svg}"
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is missing")


@pytest.fixture(autouse=True)
def application(qapp):
    """pytest-qt's, which must be there before an export makes its own."""


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def svg_text(content):
    texts = ElementTree.fromstring(content).iter(f"{SVG}text")
    return "".join(each.text or "" for each in texts)


def pdf_text(content):
    command = ["pdftotext", "-raw", "-", "-"]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout.decode()


def squeezed(text):
    return "".join(text.split())


def grey(image):
    image = image.convertToFormat(QImage.Format.Format_Grayscale8)
    lines = np.array(image.constBits()).reshape(image.height(), -1)
    return lines[:, : image.width()].astype(float)


def test_every_plot_is_written_in_every_format(tmp_path):
    results = finished("binary")
    for suffix in PLOT_FORMATS:
        write_all(finish(plot_files(suffix, results, tmp_path)))
    files = sorted(tmp_path.iterdir())
    assert len(files) == len(PLOT_FORMATS) * len(figures_of(results))
    for path in files:
        content = path.read_bytes()
        if path.suffix == ".png":
            image = QImage(str(path))
            assert image.width() > 2000 and round(image.dotsPerMeterX() * 0.0254) == 300
            pixels = grey(image)
            edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
            assert edges.min() == 255 and pixels.min() < 60
        elif path.suffix == ".svg":
            assert len(svg_text(content)) > 40 and b"href" not in content
        elif path.suffix == ".pdf":
            assert content.startswith(b"%PDF") and b"/Subtype /Image" not in content


def test_an_svg_looks_like_the_png_and_its_words_are_not_clipped_to_the_frame():
    picture = Picture(by_key(finished("cubic"))["complexity"])
    expected, svg = picture.image(1), picture.svg()
    image = QImage(expected.size(), expected.format())
    with QPainter(image) as painter:
        QSvgRenderer(svg).render(painter)
    assert np.abs(grey(image) - grey(expected)).mean() < 3
    # Qt's own reader ignores clips, so they are looked at here.
    root = ElementTree.fromstring(svg)
    clips = {f"url(#{each.get('id')})": each[0].get("d") for each in root.iter(f"{SVG}clipPath")}
    worded = (each for each in root.iter(f"{SVG}g") if each.find(f".//{SVG}text") is not None)
    assert {clips[name][:5] for each in worded if (name := each.get("clip-path"))} == {"M0,0 "}


def test_no_word_of_a_plot_is_cut_off_or_taken_for_markup():
    for figure in figures_of(finished("awkward")):
        text = squeezed(svg_text(Picture(figure).svg()))
        words = [figure.title, figure.sentence, figure.x.label, figure.y.label, *figure.y.names]
        assert all(squeezed(each) in text for each in words)
        assert "…" not in text


def test_a_plot_is_copied_to_the_clipboard_on_white():
    copy_figure(by_key(finished("cubic"))["learning"])
    pixels = grey(QGuiApplication.clipboard().image())
    assert pixels.shape[1] > 1000 and np.median(pixels) > 230 and pixels.min() < 60


def test_the_web_page_is_one_file_in_which_users_text_stays_text():
    results = finished("awkward")
    content = report_bytes(results, ".html")
    page = Page(content)
    assert page.tags.isdisjoint({"b", "script", "link", "a"})
    assert all(each in page.text for each in (MARKUP, FORMULA, LONG_NAME, results.study.title))
    assert not re.search(rb"url\(|@import|https?:", content)
    for link in page.links:
        kind, drawing = link.split(",")
        assert kind == "data:image/svg+xml;base64" and svg_text(base64.b64decode(drawing))
    assert all(
        each.sentence in page.text for each in figures_of(results) if each.key != "comparison"
    )


@needs_poppler
def test_the_pdf_says_all_that_the_web_page_says():
    results = finished("awkward")
    content, web = report_bytes(results, ".pdf"), QTextDocument()
    web.setHtml(report_bytes(results, ".html").decode())
    text = squeezed(pdf_text(content))
    lines = [squeezed(line).strip("\ufffc") for line in web.toPlainText().splitlines()]
    assert squeezed(MARKUP) in text and len(lines) > 100
    assert [line for line in lines if line not in text] == []
    assert b"/Subtype /Image" not in content


@needs_poppler
def test_a_long_table_repeats_its_header_and_nothing_is_lost_between_pages():
    rows = tuple((f"row{at}.", "words " * (at % 40)) for at in range(90))
    essay = Text(" ".join(f"word{at}." for at in range(2500)))
    report = Report("Title", "", "", (Listing(("Heading", ""), rows, (30, 70)), essay))
    pages = pdf_text(finish(pdf_report(report))).split("\f")
    assert all("Heading" in page for page in pages if "row" in page)
    assert re.findall(r"row\d+\.", "".join(pages)) == [name for name, _ in rows]
    # pdftotext also reads the line that is clipped away at each break.
    assert list(dict.fromkeys(re.findall(r"word\d+\.", "".join(pages)))) == essay.text.split()


def test_plot_panel_and_report_show_the_same_numbers(working, user, tmp_path):
    results = settle(working)
    user.will(tmp_path / "report.html")
    working.exports.report()
    settle(working)
    report = Page((tmp_path / "report.html").read_bytes()).text
    panel = working.findChild(LadderChart).accessibleDescription()
    lines = {
        each.label: each
        for each in plots(working)["complexity"].figure.layers[:-1]
        if hasattr(each, "y")
    }
    for label in ("Training", "Validation"):
        plotted = number(lines[label].y[lines[label].x == results.point[0]].item())
        assert f"{label} {plotted}," in panel
        assert f"{label} error{plotted}" in report


def test_a_failure_to_write_loses_nothing(working, user, tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    old = {out / name: name.encode() for name in ("plot.svg", "report.html")}
    for path, content in old.items():
        path.write_bytes(content)

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    for export, path in (
        (lambda: working.exports.plot("learning"), out / "plot.svg"),
        (working.exports.report, out / "report.html"),
        (lambda: working.exports.plots(".csv"), out),
    ):
        working.notices.clear("exporting")
        user.will(path)
        export()
        settle(working)
        assert "No space left" in working.notices.shown["exporting"].text
    assert {path: path.read_bytes() for path in out.iterdir()} == old


def test_a_bad_name_is_refused_and_a_cancelled_export_leaves_nothing(working, user, tmp_path):
    (out := tmp_path / "out").mkdir()
    user.will(out / "report.docx", out / "no", out / "report.pdf")
    working.exports.report()
    settle(working)
    assert "End the name in .html, .pdf" in notices(working)
    working.exports.plots(".csv")
    settle(working)
    assert "could not be written" in notices(working)
    working.exports.report()
    (job,) = (each for each in working.workspace.runner.jobs if each.draws)
    wait_until(lambda: (job.progress.fraction or 0) >= 0.6)
    working.workspace.cancel()
    settle(working)
    assert not list(out.iterdir())


def test_the_command_line_writes_both_reports_with_no_display(tmp_path):
    table = write_table(tmp_path / "cubic.csv", noisy_cubic(60))
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    main = Path(__file__).parents[3] / "main.py"
    options = ["--scheme", "holdout", "--out", "r.html", "--out", "r.pdf"]
    command = [sys.executable, main, "run", table, *options]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Diagnosis of cubic.csv" in Page((tmp_path / "r.html").read_bytes()).text
    assert (tmp_path / "r.pdf").read_bytes().rstrip().endswith(b"%%EOF")


def test_a_report_leaves_no_widget_for_another_thread_to_collect(qapp):
    results = finished("binary")
    gc.collect()
    gc.disable()
    try:
        before = len(qapp.allWidgets())
        for suffix in (".html", ".pdf"):
            report_bytes(results, suffix)
        assert len(qapp.allWidgets()) == before
    finally:
        gc.enable()
