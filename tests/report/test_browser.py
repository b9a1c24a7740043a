"""The report in a real browser."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest

from ehrlake.report import write_report

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")]

PROBE = Path(__file__).with_name("probe.html")
NO_FAULTS = {
    "broken": 0,
    "sideways": 0,
    "requests": 0,
    "shrunk": 0,
    "clipped": [],
    "overlapping": [],
    "console": [],
}


def chromium(scratch, url, *options):
    command = [
        CHROMIUM,
        "--headless",
        "--disable-gpu",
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


def faults(scratch, page, width):
    """What the probe found in the page, and what the console said."""
    url = f"{PROBE.as_uri()}?{urlencode({'page': page.as_uri(), 'width': width})}"
    done = chromium(scratch, url, "--allow-file-access-from-files", "--dump-dom")
    found = json.loads(html.unescape(re.search("<title>(.*)</title>", done.stdout)[1]))
    assert found.pop("labels") > 100
    return found | {"console": [line for line in done.stderr.splitlines() if "CONSOLE" in line]}


@pytest.mark.parametrize(("name", "width"), [("report.html", 375), ("private/report.html", 1500)])
def test_a_report_opens_without_a_fault(written, tmp_path, name, width):
    assert faults(tmp_path, written / name, width) == NO_FAULTS


def test_so_does_one_with_long_names_ten_groups_and_two_hundred_features(crowded_study, tmp_path):
    write_report([crowded_study], tmp_path)
    assert faults(tmp_path, tmp_path / "private" / "report.html", 375) == NO_FAULTS


def test_each_fault_would_be_noticed(written, tmp_path):
    svg = b"""<svg xmlns="http://www.w3.org/2000/svg" width="200" height="50" viewBox="0 0 200 50">
        <text x="10" y="20">one</text><text x="15" y="25">another</text>
        <text x="190" y="40">cut off</text></svg>"""
    added = f"""<img src="other.png"><div style="width: 2000px">wide</div>
        <img src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">"""
    original = (written / "report.html").read_text(encoding="utf-8")
    page = tmp_path / "changed.html"
    page.write_text(original.replace("<main>", f"<main>{added}"), encoding="utf-8")
    found = faults(tmp_path, page, 1000)
    assert found["broken"] == 1
    assert "Content Security Policy" in " ".join(found["console"])
    assert found["sideways"] > 1000
    assert found["clipped"] == ["cut off"]
    assert found["overlapping"] == [["one", "another"]]


def test_it_prints(written, tmp_path):
    pdf = tmp_path / "report.pdf"
    chromium(tmp_path, (written / "report.html").as_uri(), f"--print-to-pdf={pdf}")
    assert len(re.findall(rb"/Type /Page\b", pdf.read_bytes())) > 10
