"""The report in a real browser."""

import json
import os
import re
import shutil
import subprocess

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")]

# The report allows no script, so a page beside it holds it in a frame and takes its measure.
PROBE = """<iframe src="{url}" width="{width}" height="800" onload="
  const page = this.contentDocument;
  document.title = JSON.stringify([
    page.images.length,
    [...page.images].filter(image => !image.naturalWidth).length,
    page.documentElement.scrollWidth - page.documentElement.clientWidth,
    this.contentWindow.performance.getEntriesByType('resource').length,
  ]);"></iframe>"""


def chromium(scratch, url, *options):
    command = [
        CHROMIUM,
        "--headless",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--enable-logging=stderr",
        f"--user-data-dir={scratch / 'profile'}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    return subprocess.run(
        [*command, *options, url], capture_output=True, text=True, timeout=120, check=True
    )


def inspected(scratch, page, width):
    """Images, broken images, pixels of overflow, requests; and what the console said."""
    probe = scratch / "probe.html"
    probe.write_text(PROBE.format(url=page.as_uri(), width=width))
    done = chromium(scratch, probe.as_uri(), "--allow-file-access-from-files", "--dump-dom")
    measures = json.loads(re.search("<title>(.*)</title>", done.stdout)[1])
    return *measures, [line for line in done.stderr.splitlines() if "CONSOLE" in line]


@pytest.mark.parametrize(("name", "width"), [("report.html", 375), ("private/report.html", 1500)])
def test_it_opens_with_no_error_no_request_and_no_overflow(written, tmp_path, name, width):
    images, *faults = inspected(tmp_path, written / name, width)
    assert images > 30
    assert faults == [0, 0, 0, []]


def test_an_outside_request_would_be_stopped_and_noticed(written, tmp_path):
    page = tmp_path / "changed.html"
    original = (written / "report.html").read_text(encoding="utf-8")
    page.write_text(original.replace("<main>", '<main><img src="other.png">'), encoding="utf-8")
    _, broken, _, _, console = inspected(tmp_path, page, 1000)
    assert broken == 1
    assert "Content Security Policy" in " ".join(console)


def test_it_prints(written, tmp_path):
    pdf = tmp_path / "report.pdf"
    chromium(tmp_path, (written / "report.html").as_uri(), f"--print-to-pdf={pdf}")
    assert len(re.findall(rb"/Type /Page\b", pdf.read_bytes())) > 10
