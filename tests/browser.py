"""Headless Chromium, for pages on disk and on loopback."""

import os
import shutil
import subprocess
from html.parser import HTMLParser
from tempfile import TemporaryDirectory

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NEEDS_CHROMIUM = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
QUIET = ("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync")
OFFLINE = ("--disable-background-networking", "--disable-component-update")

# Were any of it markup, the page would have an element whose id, source or link says so.
HOSTILE = (
    "</pre></td></details><script>document.body.id='planted'</script>\n```\n"
    '<img id="planted" src="data:," onerror="this.alt=1">\n````\n~~~\n'
    "![x](#planted) [x](#planted) {{ 7*7 }} | a | b |"
)


class Page(HTMLParser):
    """What the browser made of a page, after its scripts ran."""

    def __init__(self, url):
        super().__init__()
        self.text, self.values = "", []
        as_root = ["--no-sandbox"] * (os.geteuid() == 0)
        with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            flags = (*QUIET, *OFFLINE, *as_root, f"--user-data-dir={profile}")
            words = (
                CHROMIUM,
                "--headless",
                *flags,
                "--virtual-time-budget=15000",
                "--dump-dom",
                url,
            )
            dom = subprocess.run(words, capture_output=True, text=True, check=True, timeout=180)
        self.feed(dom.stdout)

    def handle_starttag(self, tag, attrs):
        self.values += [value for name, value in attrs if name in ("id", "src", "href")]

    def handle_data(self, data):
        self.text += data

    def assert_hostile_text_is_text(self):
        assert HOSTILE in self.text
        assert not {"planted", "#planted"} & set(self.values)
