"""Drives the built site in headless Chromium, on WebGPU and on WebGL2. `scripts/test-web` builds it and runs these.

Screenshots are left in the folder that SCREENSHOTS names.
"""

import base64
import gzip
import io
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
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar
from urllib.parse import parse_qs, urlparse

from PIL import Image, ImageChops, ImageStat, TiffImagePlugin, TiffTags
from playwright.sync_api import Page, expect, sync_playwright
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


class Handler(RangeHandler):
    """Notes each request, and fails those for ranges while `is_down`."""

    requests: ClassVar[list[str]] = []
    is_down: ClassVar[bool] = False

    def do_GET(self) -> None:
        self.requests.append(f"{self.path} {self.headers.get('Range', 'whole')}")
        if self.is_down and "Range" in self.headers:
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
        return super().do_GET()


def cone(side: int) -> bytes:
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
        (33922, TiffTags.DOUBLE, (0.0, 0.0, 0.0, 500_000.0, 5_000_000.0, 0.0)),
        (34735, TiffTags.SHORT, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632)),
    ]:
        tags.tagtype[tag], tags[tag] = kind, value
    file = io.BytesIO()
    image.save(file, "TIFF", tiffinfo=tags)
    return file.getvalue()


class Site(unittest.TestCase):
    """Serves the site from a sub-folder, with no special headers."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "some" / "folder"
        shutil.copytree(ROOT / "dist", self.folder)
        Handler.requests, Handler.is_down = [], False
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(self.folder.parents[1])))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.address = f"http://localhost:{server.server_port}/some/folder/"
        self.errors: list[str] = []

    def open(self, flags: list[str], query: str) -> Page:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = self.enterContext(sync_playwright()).chromium.launch(executable_path=chromium, args=flags)
        self.addCleanup(browser.close)
        page = browser.new_page(viewport={"width": 400, "height": 240}, has_touch=True)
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

    def picture(self, page: Page, name: str) -> Image.Image:
        self.settle(page)
        png = page.screenshot(path=SCREENSHOTS / f"{name}.png", style="#bar { display: none }")
        return Image.open(io.BytesIO(png)).convert("RGB")

    def assert_shows_terrain(self, picture: Image.Image) -> None:
        ground = ImageStat.Stat(picture.crop((0, 160, 400, 240)))
        self.assertGreater(min(ground.stddev), 3, "the ground is one colour")
        self.assertGreater(ground.mean[1], ground.mean[2], "there is sky below the horizon")

    @staticmethod
    def flag(page: Page, name: str) -> str:
        return parse_qs(urlparse(str(page.evaluate("location.href"))).query)[name][0]

    def camera(self, page: Page) -> list[float]:
        return [float(number) for number in self.flag(page, "camera").split(",")]

    def flies_the_demo(self, name: str, flags: list[str], modes: list[str]) -> None:
        page = self.open(flags, f"{STEADY}&camera=10110,312,9900,345,-8&cull=gpu&pixel-error=3&far=400")
        expect(page.locator("#cover")).to_be_visible()
        first = self.picture(page, f"{name}-demo")
        self.assert_shows_terrain(first)
        self.assertIn(name, (page.get_attribute("body", "data-adapter") or "").lower())
        self.assertEqual(self.flag(page, "cull"), modes[0])
        for mode in modes[1:]:
            page.keyboard.press("c")
            page.wait_for_url(f"**cull={mode}*")
            difference = ImageChops.difference(first, self.picture(page, f"{name}-demo-{mode}"))
            self.assertIsNone(difference.getbbox(), f"{mode} changed the picture")
        self.assertEqual(self.errors, [])

    def opens_a_dropped_geotiff(self, name: str, flags: list[str]) -> None:
        page = self.open(flags, f"{STEADY}&camera=slope&shading=flat&layers=terrain&pixel-error=8")
        self.settle(page)
        Handler.requests.clear()
        drop = """([name, text]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.from(atob(text), (it) => it.charCodeAt(0))], name));
            dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
        with page.expect_console_message(lambda line: "notes.ecw: unknown kind of file" in line.text):
            page.evaluate(drop, ["notes.ecw", base64.b64encode(b"no heights").decode()])
        with page.expect_console_message(lambda line: line.text == "opened cone.tif"):
            page.evaluate(drop, ["cone.tif", base64.b64encode(cone(301)).decode()])
        page.keyboard.press("3")
        page.wait_for_url(re.compile(r"camera=1[45]\d\d[.\d]*,51\d\d"))
        self.assert_shows_terrain(self.picture(page, f"{name}-dropped"))
        self.assertEqual([line for line in Handler.requests if ".js " not in line], [], "the file must stay here")
        self.assertEqual(self.errors, [])

    def test_webgpu_flies_the_demo_alike_in_each_mode(self) -> None:
        self.flies_the_demo("webgpu", WEBGPU, ["gpu", "cpu", "frustum"])

    def test_webgl2_flies_the_demo_alike_in_each_mode(self) -> None:
        self.flies_the_demo("webgl2", WEBGL2, ["cpu", "frustum"])

    def test_webgpu_opens_a_dropped_geotiff(self) -> None:
        self.opens_a_dropped_geotiff("webgpu", WEBGPU)

    def test_webgl2_opens_a_dropped_geotiff(self) -> None:
        self.opens_a_dropped_geotiff("webgl2", WEBGL2)

    def test_a_baked_file_streams_by_ranges_outlasts_an_outage_and_obeys_fingers(self) -> None:
        (self.folder / "cone.tif").write_bytes(cone(1101))
        subprocess.run([os.environ["HIZ_TERRAIN"], "bake", "cone.tif", "-o", "cone.hzt"], cwd=self.folder, check=True)
        page = self.open(WEBGL2, f"{STEADY}&terrain=cone.hzt&camera=9000,+300,9000,315,-30&shading=flat&pixel-error=2")
        self.assert_shows_terrain(self.picture(page, "streamed"))
        self.assertNotIn("/some/folder/cone.hzt whole", Handler.requests)

        Handler.requests, Handler.is_down = [], True
        page.keyboard.press("3")
        self.wait_until(page, lambda: len(Handler.requests) > 2 * len(set(Handler.requests)))
        self.assertEqual(page.get_attribute("body", "data-state"), "streaming")
        self.assert_shows_terrain(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        Handler.is_down = False
        self.settle(page)

        before, touch = self.camera(page), page.context.new_cdp_session(page)
        for kind, places in [("Start", [100]), ("Move", [200]), ("Start", [200, 240]), ("Move", [150, 290])]:
            points = [{"x": x, "y": 60, "id": finger} for finger, x in enumerate(places)]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        self.wait_until(page, lambda: math.dist(self.camera(page)[:3], before[:3]) > 5)
        self.assertAlmostEqual((before[3] - self.camera(page)[3]) % 360, 15, delta=0.1)

    def test_the_page_says_plainly_what_it_cannot_do(self) -> None:
        page = self.open(["--disable-gpu", "--disable-software-rasterizer", "--disable-3d-apis"], "camera=summit")
        for query, cause in [
            (None, "neither WebGPU nor WebGL2"),
            ("cull=sideways", "invalid value 'sideways'"),
            ("terrain=missing.hzt", "missing.hzt: the server answered 404"),
        ]:
            if query:
                page.goto(f"{self.address}?{query}")
            expect(page.locator("#message")).to_contain_text(cause, timeout=PATIENCE_MS)

    def test_the_download_is_at_most_five_megabytes(self) -> None:
        self.assertLessEqual(sum(len(gzip.compress(file.read_bytes())) for file in self.folder.iterdir()), 5_000_000)
