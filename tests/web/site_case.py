"""What the tests of the page share: a server for the built site, and headless Chromium. `scripts/test-web` runs them.

Screenshots are left in the folder that SCREENSHOTS names.
"""

import base64
import io
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import parse_qs, urlparse

from PIL import Image, ImageStat, TiffImagePlugin, TiffTags
from playwright.sync_api import Download, Page, expect, sync_playwright
from serve import RangeHandler

ROOT = Path(__file__).parents[2]
SCREENSHOTS = Path(os.environ["SCREENSHOTS"])
PATIENCE_MS = 240_000
WEBGL2 = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
WEBGPU = [
    *WEBGL2,
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
]
# A picture that depends on nothing but the camera.
STEADY = "target-fps=0&still&no-hud"
# The least that can be drawn.
PLAIN = f"{STEADY}&shading=flat&layers=terrain&pixel-error=8"
SIZES = [(390, 844), (640, 400), (1280, 720)]


class Handler(RangeHandler):
    """Notes each request. One for a range goes to `fault` first, which returns whether it has answered."""

    requests: ClassVar[list[str]] = []
    fault: ClassVar[Callable[["Handler"], bool] | None] = None

    def answer(self, status: int, body: bytes = b"<h1>Sorry</h1>", content_range: str | None = None) -> bool:
        self.send_response(status)
        if content_range:
            self.send_header("Content-Range", content_range)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return True

    def do_GET(self) -> None:
        self.requests.append(f"{self.path} {self.headers.get('Range', 'whole')}")
        fault = Handler.fault
        if fault and "Range" in self.headers and fault(self):
            return None
        return super().do_GET()


def photo() -> bytes:
    """A PNG of purple and grey checks."""
    image, file = Image.new("RGB", (64, 64)), io.BytesIO()
    image.putdata([(200, 60, 200) if (x // 8 + y // 8) % 2 else (60, 60, 60) for y in range(64) for x in range(64)])
    image.save(file, "PNG")
    return file.getvalue()


# It crosses the top of a cone of 65 samples.
TRACK = "<gpx><trk><trkseg><trkpt lat='45.148' lon='9.001'/><trkpt lat='45.153' lon='9.007'/></trkseg></trk></gpx>"


def cone(side: int, west: float = 500_000.0) -> bytes:
    """A GeoTIFF with 10 m cells, whose middle is at 5,000 m."""
    image = Image.new("F", (side, side))
    middle = side // 2
    image.putdata(
        [
            5000 - 3 * math.hypot(x - middle, y - middle) + 9 * math.sin(x - middle) * math.sin(y / 2)
            for y in range(side)
            for x in range(side)
        ]
    )
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    for tag, kind, value in [
        (33550, TiffTags.DOUBLE, (10.0, 10.0, 0.0)),
        (33922, TiffTags.DOUBLE, (0.0, 0.0, 0.0, west, 5_000_000.0, 0.0)),
        (34735, TiffTags.SHORT, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632)),
    ]:
        tags.tagtype[tag], tags[tag] = kind, value
    file = io.BytesIO()
    image.save(file, "TIFF", tiffinfo=tags)
    return file.getvalue()


class SiteCase(unittest.TestCase):
    """Serves the site from a sub-folder, with no special headers."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "some" / "folder"
        shutil.copytree(ROOT / "dist", self.folder)
        Handler.requests, Handler.fault = [], None
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(self.folder.parents[1])))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.address = f"http://localhost:{server.server_port}/some/folder/"
        self.errors: list[str] = []

    def bake(self, name: str, side: int) -> None:
        (self.folder / "cone.tif").write_bytes(cone(side))
        subprocess.run([os.environ["HIZ_TERRAIN"], "bake", "cone.tif", "-o", name], cwd=self.folder, check=True)

    def info(self, download: Download, *flags: str) -> Any:
        """What the desktop program says of a file that the page has saved."""
        download.save_as(self.folder / "saved.hzt")
        command = [os.environ["HIZ_TERRAIN"], "info", "saved.hzt", "--json", *flags]
        return json.loads(subprocess.run(command, cwd=self.folder, check=True, capture_output=True).stdout)

    def open(self, flags: list[str], query: str, density: int = 1, size: tuple[int, int] = (400, 240)) -> Page:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = self.enterContext(sync_playwright()).chromium.launch(executable_path=chromium, args=flags)
        self.addCleanup(browser.close)
        page = browser.new_page(
            viewport={"width": size[0], "height": size[1]}, has_touch=True, device_scale_factor=density
        )
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(error.message))
        # WebGPU and WebGL report a misuse as a warning.
        misuse = re.compile("invalid|error", re.IGNORECASE)
        page.on(
            "console",
            lambda line: self.errors.append(line.text)
            if line.type == "error" or (line.type == "warning" and misuse.search(line.text))
            else None,
        )
        page.goto(f"{self.address}?{query}")
        return page

    def wait_until(self, page: Page, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not holds():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            page.wait_for_timeout(100)

    def settle(self, page: Page) -> None:
        """Waits until several frames in a row lack nothing."""
        page.evaluate("page.settledFrames = 0")
        page.wait_for_function(
            """() => {
                const { state } = document.body.dataset;
                return state === "failed" || (state === "settled" && page.settledFrames > 4);
            }"""
        )
        self.assertEqual(page.get_attribute("body", "data-state"), "settled", page.inner_text("#message"))

    @staticmethod
    def frames(page: Page, count: int) -> None:
        page.wait_for_function(f"page.frames >= {page.evaluate('page.frames') + count}")

    def press(self, page: Page, *names: str, by_touch: bool = False) -> None:
        """Clicks or taps each of the viewer's controls in turn."""
        for name in names:
            page.wait_for_function("(name) => name in page.controls", arg=name)
            self.frames(page, 1)
            left, top, right, bottom = page.evaluate("(name) => page.controls[name]", name)
            (page.touchscreen.tap if by_touch else page.mouse.click)((left + right) / 2, (top + bottom) / 2)
            self.frames(page, 1)

    def picture(self, page: Page, name: str) -> Image.Image:
        self.settle(page)
        png = page.screenshot(path=SCREENSHOTS / f"{name}.png", style="#panel { display: none }")
        return Image.open(io.BytesIO(png)).convert("RGB")

    @staticmethod
    def drop(page: Page, name: str, contents: bytes) -> None:
        script = """([name, text]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.from(atob(text), (it) => it.charCodeAt(0))], name));
            dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
        page.evaluate(script, [name, base64.b64encode(contents).decode()])

    @staticmethod
    def shows(page: Page, selector: str, text: str) -> None:
        expect(page.locator(selector)).to_contain_text(text, timeout=PATIENCE_MS)

    def assert_fits_every_screen(self, page: Page, selector: str, name: str) -> None:
        """The element is whole."""
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            page.screenshot(path=SCREENSHOTS / f"{name}-{width}x{height}.png")
            box = page.locator(selector).bounding_box()
            assert box
            self.assertGreaterEqual(min(box["x"], box["y"], width - box["x"] - box["width"]), 0)
            self.assertLessEqual(box["y"] + box["height"], height)
        page.set_viewport_size({"width": 400, "height": 240})

    def assert_shows_terrain(self, picture: Image.Image) -> None:
        ground = ImageStat.Stat(picture.crop((0, 160, 400, 240)))
        self.assertGreater(min(ground.stddev), 3, "the ground is one colour")
        self.assertGreater(ground.mean[1], ground.mean[2], "there is sky below the horizon")

    @staticmethod
    def flag(page: Page, name: str) -> str:
        return parse_qs(urlparse(str(page.evaluate("location.href"))).query)[name][0]

    def camera(self, page: Page) -> list[float]:
        return [float(number) for number in self.flag(page, "camera").split(",")]
