"""The page draws, on WebGPU and on WebGL2, and obeys its address, keys and fingers."""

import gzip
import io
import math

from PIL import Image, ImageChops, ImageStat
from playwright.sync_api import expect
from site_case import (
    PATIENCE_MS,
    PLAIN,
    STEADY,
    WEBGL2,
    WEBGPU,
    Handler,
    SiteCase,
    cone,
)


class Drawing(SiteCase):
    def flies_the_demo(self, name: str, flags: list[str], modes: list[str]) -> None:
        view = f"{STEADY}&camera=10110,312,9900,345,-8&cull=gpu&pixel-error=3&far=400"
        page = self.open(flags, f"{view}&antialias=none")
        expect(page.locator("#cover")).to_be_visible()
        first = self.picture(page, f"{name}-demo")
        self.assert_shows_terrain(first)
        self.assertIn(name, (page.get_attribute("body", "data-adapter") or "").lower())
        page.wait_for_url(f"**cull={modes[0]}*")
        for mode in modes[1:]:
            page.keyboard.press("c")
            page.wait_for_url(f"**cull={mode}*")
            difference = ImageChops.difference(first, self.picture(page, f"{name}-demo-{mode}"))
            self.assertIsNone(difference.getbbox(), f"{mode} changed the picture")

        # Upscaled from jittered frames, it is much the same picture.
        page.goto(f"{self.address}?{view}&quality=low")
        upscaled = ImageChops.difference(first, self.picture(page, f"{name}-demo-upscaled"))
        self.assertTrue(0 < max(ImageStat.Stat(upscaled).mean) < 12, ImageStat.Stat(upscaled).mean)
        self.assertEqual(self.errors, [])

    def opens_a_dropped_geotiff(self, name: str, flags: list[str]) -> None:
        page = self.open(flags, f"{PLAIN}&camera=slope")
        self.settle(page)
        Handler.requests.clear()
        with page.expect_console_message(lambda line: "notes.ecw: unknown kind of file" in line.text):
            self.drop(page, "notes.ecw", b"no heights")
        with page.expect_console_message(lambda line: line.text == "opened cone.tif"):
            self.drop(page, "cone.tif", cone(301))
        page.keyboard.press("3")
        page.keyboard.press("v")
        page.wait_for_url("**debug=lod*")
        for _ in range(5):
            page.keyboard.press("v")
        page.wait_for_url(lambda url: "debug" not in url)
        self.assert_shows_terrain(self.picture(page, f"{name}-dropped"))
        self.assertEqual([line for line in Handler.requests if ".js " not in line], [], "the file must stay here")

        self.assertEqual(self.flag(page, "file"), "cone.tif")
        page.reload()
        self.shows(page, "#messages", "This view is of cone.tif")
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
        self.bake("cone.hzt", 1101)
        page = self.open(WEBGL2, f"{STEADY}&terrain=cone.hzt&camera=9000,+300,9000,315,-30&shading=flat&pixel-error=2&move=fly")
        self.assert_shows_terrain(self.picture(page, "streamed"))
        self.assertNotIn("/some/folder/cone.hzt whole", Handler.requests)

        Handler.requests, Handler.fault = [], lambda request: request.answer(503)
        page.keyboard.press("3")
        self.wait_until(page, lambda: len(Handler.requests) > 2 * len(set(Handler.requests)))
        self.assertEqual(page.get_attribute("body", "data-state"), "streaming")
        self.assert_shows_terrain(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        self.shows(page, "#statuses", "cone.hzt: the server answered 503; trying again")
        Handler.fault = None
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

    def test_a_copy_of_the_address_gives_the_same_picture_and_so_does_a_new_context(self) -> None:
        self.bake("cone.hzt", 301)
        view = "terrain=cone.hzt&camera=300,5000,300,135,-20&layers=terrain&antialias=none"
        page = self.open(WEBGL2, f"ref=x&no-hud=1&still=true&outline-hidden=0&target-fps=0&{view}")
        before = self.picture(page, "link-before")
        page.keyboard.down(",")
        self.wait_until(page, lambda: "time=" in page.url and float(self.flag(page, "time")) < 14)
        page.keyboard.up(",")
        self.settle(page)
        # The address is written as a whole, so with this change it has the last time too.
        page.keyboard.press("c")
        page.wait_for_url("**cull=frustum*")
        moved = self.picture(page, "link-moved")
        self.assertIsNotNone(ImageChops.difference(before, moved).getbbox())
        page.goto(page.url)
        self.assertIsNone(ImageChops.difference(moved, self.picture(page, "link-copied")).getbbox())

        page.evaluate("document.querySelector('canvas').getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()")
        self.shows(page, "#messages", "the graphics device was lost")
        self.assertIsNone(ImageChops.difference(moved, self.picture(page, "link-recovered")).getbbox())
        page.keyboard.press("c")
        page.wait_for_url("**cull=none*")
        self.assertEqual([error for error in self.errors if "CONTEXT_LOST" not in error], [])

    def test_the_mouse_and_the_keys_come_back_and_a_dense_display_turns_the_view_as_far(self) -> None:
        self.bake("cone.hzt", 65)
        page = self.open(WEBGL2, f"{PLAIN}&terrain=cone.hzt&camera=0,5200,0,100,-20&move=fly", density=2)
        self.settle(page)
        page.keyboard.press("m")
        page.wait_for_function("document.pointerLockElement")
        # This is all that a page learns of Esc while it holds the mouse.
        page.evaluate("document.exitPointerLock()")
        expect(page.locator("canvas")).not_to_have_css("cursor", "none", timeout=PATIENCE_MS)

        page.mouse.move(100, 60, steps=3)
        page.mouse.down()
        page.mouse.move(200, 60)
        page.mouse.up()
        page.keyboard.press("c")
        page.wait_for_url("**cull=frustum*")
        self.assertEqual(self.camera(page)[3:], [115, -20])

    def test_a_folder_of_tiles_opens_even_where_the_page_could_not_run(self) -> None:
        tiles = self.folder / "tiles"
        (tiles / "east").mkdir(parents=True)
        (tiles / "west.tif").write_bytes(cone(65))
        (tiles / "east" / "east.tif").write_bytes(cone(65, west=500_650.0))
        (tiles / "notes.toml").write_text("")
        page = self.open(WEBGL2, f"{PLAIN}&cull=sideways")
        self.shows(page, "#message", "cannot run")
        drag = page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(tiles)], "dragOperationsMask": 1}
        for kind in ["dragEnter", "dragOver", "drop"]:
            drag.send("Input.dispatchDragEvent", {"type": kind, "x": 100, "y": 50, "data": data})
        expect(page.locator("#cover")).to_be_hidden(timeout=PATIENCE_MS)
        with page.expect_download() as download:
            page.keyboard.press("F2")
        self.assertEqual(download.value.suggested_filename, "tiles-scene.hzt")
        self.assertEqual(self.info(download.value)["width"], 130)
        self.assertEqual(self.errors, [])

    def test_the_download_is_at_most_six_megabytes(self) -> None:
        self.assertLessEqual(sum(len(gzip.compress(file.read_bytes())) for file in self.folder.iterdir()), 6_000_000)
