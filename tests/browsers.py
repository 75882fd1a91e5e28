"""Headless Chromium and Firefox behind one interface. Neither can look up a name, so neither calls home."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from tests.system import eventually, give_up

PATIENCE_SECONDS = 120
CHROMIUM_OPTIONS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.connectivity-service.enabled": False,
    "network.captive-portal-service.enabled": False,
    "layout.css.prefers-color-scheme.content-override": 0,  # Dark.
    "dom.ipc.processPrelaunch.enabled": False,
}


class Browser:
    """Both prefer the dark scheme. `noise` holds what the pages logged or raised, and in Chromium asked for."""

    def open(self, path, address="", width=1280):
        self.load("about:blank", width)
        self.load(path.as_uri() + address, width)
        return self.settled()

    def settled(self):
        """Waits for the view that the address names. The list of trials takes longer than the page."""
        self.run("new Promise(done => setTimeout(done))")
        assert eventually(lambda: not self.count("#trials:not([hidden]):not(:has(tbody tr))")), self.noise
        return self

    def each(self, selector, expression):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})")

    def count(self, selector):
        return len(self.each(selector, "0"))

    def texts(self, selector):
        """Of the elements in the view that is shown."""
        text = "it.closest('main[hidden]') ? null : it.textContent.trim()"
        return [each for each in self.each(selector, text) if each is not None]

    def rows(self, table):
        return self.each(f"main:not([hidden]) {table} tbody tr", "[...it.cells].map(cell => cell.textContent)")

    def click(self, selector, text=""):
        """The first element that is shown and holds the text."""
        every = f"[...document.querySelectorAll({json.dumps(selector)})]"
        target = f"{every}.find(it => it.checkVisibility() && it.textContent.includes({json.dumps(text)}))"
        return self._acting(f"{target}.dispatchEvent(new MouseEvent('click', {{bubbles: true}}))")

    def choose(self, field, value):
        target = f"document.querySelector('main:not([hidden]) [name={field}]')"
        events = f"['input', 'change'].forEach(name => {target}.dispatchEvent(new Event(name, {{bubbles: true}})))"
        return self._acting(f"({target}.value = {json.dumps(value)}, {events})")

    def back(self):
        return self._acting("history.back()")

    @property
    def address(self):
        return self.run("location.hash")

    def _acting(self, script):
        """Every action changes the address, and the page follows it."""
        before = self.address
        self.run(f"({script}, 0)")
        assert eventually(lambda: self.address != before), self.noise
        return self.settled()


class Chromium(Browser):
    def __init__(self, page):
        self._page, self.noise = page, []
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("request", lambda asked: asked.is_navigation_request() or self._asked(asked.url))
        page.on("console", lambda message: self.noise.append(message.text))
        page.on("pageerror", lambda error: self.noise.append(str(error)))

    def load(self, url, width):
        self._page.set_viewport_size({"width": width, "height": 900})
        self._page.goto(url)

    def run(self, expression):
        return self._page.evaluate(expression)

    def _asked(self, url):
        if not url.startswith("blob:"):
            self.noise.append(url)


class Firefox(Browser):
    """Through WebDriver BiDi. Playwright asks for commands that Debian's Firefox does not have."""

    def __init__(self, socket):
        self._socket, self._ids, self.noise = socket, itertools.count(1), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def load(self, url, width):
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": width, "height": 900})
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def run(self, expression):
        script = f"Promise.resolve({expression}).then(value => JSON.stringify(value ?? null))"
        answer = self.send("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def send(self, method, **parameters):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(PATIENCE_SECONDS)))["type"] == "event":
            self.noise.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def chromium(_directory):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=_program("chromium"), args=CHROMIUM_OPTIONS)
        yield Chromium(browser.new_page(color_scheme="dark"))


@contextmanager
def firefox(directory):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in FIREFOX_PREFERENCES.items())
    (directory / "user.js").write_text("".join(lines))
    command = [
        _program("firefox-esr"),
        "--headless",
        "--no-remote",
        "--remote-debugging-port=0",
        "--profile",
        directory,
    ]
    environment, listening = os.environ | {"HOME": str(directory)}, directory / "WebDriverBiDiServer.json"
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            assert eventually(lambda: listening.exists() and listening.read_text().rstrip().endswith("}"))
            port = json.loads(listening.read_text())["ws_port"]
            limits = {"open_timeout": PATIENCE_SECONDS, "max_size": None, "ping_interval": None}
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, **limits) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def _program(name):
    program = shutil.which(name)
    if not program:
        give_up(f"needs {name}: apt-get install {name}")
    return program
