"""Opens a page of ours in Chromium, from its file and with no network."""

import json
import os
import shutil
from html.parser import HTMLParser

from harness.driver import run

OFFLINE = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-default-apps", "--disable-domain-reliability", "--no-first-run", "--no-pings"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# The page stays as it was written, with its policy: the questions are asked from around it.
OUTER = """<!DOCTYPE html><iframe width="1100" height="900" src="PAGE"></iframe><pre></pre><script>
onload = () => { document.querySelector("pre").textContent = JSON.stringify(
  (function (document) { SCRIPT })(frames[0].document)); };
</script>"""


class _Answer(HTMLParser):
    text = ""

    def handle_data(self, data):
        self.text += data if self.lasttag == "pre" else ""


def ask_page(page, script):
    """Return what `script`, the body of a function that is given `document`, returns."""
    program = shutil.which("chromium")
    assert program, "chromium is missing: scripts/test installs it"
    outer = page.with_name("outer.html")
    outer.write_text(OUTER.replace("PAGE", page.name).replace("SCRIPT", script))
    flags = ["--headless", "--disable-gpu", "--allow-file-access-from-files", *OFFLINE]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # it refuses to start as root otherwise
    profile = f"--user-data-dir={page.parent / 'chromium'}"
    done = run([program, *flags, profile, "--dump-dom", outer.as_uri()])
    answer = _Answer()
    answer.feed(done.stdout)
    assert answer.text.strip(), done.stderr
    return json.loads(answer.text)
