"""Headless Chromium, driven over its debugging pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --mute-audio --remote-debugging-pipe"""


class Tab:
    def __init__(self, process):
        self.process, self.session, self.count = process, {}, 0

    def call(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        return self.wait(lambda reply: reply.get("id") == self.count)["result"]

    def wait(self, wanted):
        while True:
            reply = json.loads(b"".join(iter(self._byte, b"\0")))
            if wanted(reply):
                return reply

    def _byte(self):
        byte = self.process.stdout.read(1)
        assert byte, "Chromium ended"
        return byte

    def evaluate(self, expression):
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
        reply = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")


@contextmanager
def opened(page, profile):
    flags = [*FLAGS.split(), f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", CHROMIUM, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            tab = Tab(process)
            target = tab.call("Target.createTarget", url="about:blank")
            tab.session = tab.call("Target.attachToTarget", flatten=True, **target)
            tab.call("Page.enable")
            tab.call("Page.navigate", url=page.resolve().as_uri())
            while not tab.evaluate(
                "document.URL != 'about:blank' && document.readyState == 'complete'"
            ):
                pass
            yield tab
        finally:
            process.terminate()
