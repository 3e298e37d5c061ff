"""A real Chromium with several tabs, driven over its DevTools pipe."""

import contextlib
import itertools
import json
import os
import subprocess

from running import eventually

_QUIET = ("background-networking", "component-update", "sync", "gpu", "quic", "lcd-text")


class Browser:
    def __init__(self, process):
        self._process, self._numbers, self._unread = process, itertools.count(1), b""

    def ask(self, method, session=None, **params):
        asked = {"id": next(self._numbers), "method": method, "params": params}
        self._process.stdin.write(
            json.dumps(asked | ({"sessionId": session} if session else {})).encode() + b"\0"
        )
        while True:
            while b"\0" not in self._unread:
                chunk = self._process.stdout.read(1 << 16)
                assert chunk, "the browser has ended"
                self._unread += chunk
            message, _, self._unread = self._unread.partition(b"\0")
            if (reply := json.loads(message)).get("id") == asked["id"]:
                return reply.get("result", {})

    def open(self, url):
        """It does not wait for the page."""
        target = self.ask("Target.createTarget", url=url)["targetId"]
        return Tab(self, self.ask("Target.attachToTarget", targetId=target, flatten=True)["sessionId"])


class Tab:
    def __init__(self, browser, session):
        self._browser, self._session = browser, session

    def value(self, script):
        found = self._browser.ask("Runtime.evaluate", self._session, expression=script, returnByValue=True)
        return found.get("result", {}).get("value")

    def text(self, selector):
        script = (
            f"document.readyState == 'complete' && document.querySelector({json.dumps(selector)}).innerText"
        )
        return eventually(lambda: self.value(script))

    def click(self, selector):
        self.text(selector)
        self.value(f"document.querySelector({json.dumps(selector)}).click()")

    def press(self, key):
        code, text = {"Tab": (9, ""), "Enter": (13, "\r")}[key]
        for kind in ("keyDown", "keyUp"):
            event = {"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}
            self._browser.ask("Input.dispatchKeyEvent", self._session, **event)

    def close(self):
        self._browser.ask("Page.close", self._session)

    def overflows_at(self, width):
        size = {"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": False}
        self._browser.ask("Emulation.setDeviceMetricsOverride", self._session, **size)
        return self.value("document.documentElement.scrollWidth") > width

    def picture(self, width, down_to):
        """A PNG in base64, of the page from its top to the end of that element."""
        self.overflows_at(width)
        bottom = self.value(f"document.querySelector({json.dumps(down_to)}).getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": width, "height": bottom + 10, "scale": 1}
        shot = self._browser.ask(
            "Page.captureScreenshot", self._session, clip=clip, captureBeyondViewport=True
        )
        return shot["data"]


@contextlib.contextmanager
def browsing(folder):
    words = ["--headless", "--remote-debugging-pipe", "--no-first-run", f"--user-data-dir={folder}/profile"]
    words += [f"--disable-{each}" for each in _QUIET] + (["--no-sandbox"] if os.geteuid() == 0 else [])
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *words]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
