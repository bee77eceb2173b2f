"""A new user's way through the interface, by mouse and by touch; the address; and a published scene."""

import io
import math
import os
import subprocess
from pathlib import Path

from PIL import Image, ImageChops
from playwright.sync_api import Page
from site_case import (
    PLAIN,
    ROOT,
    SCREENSHOTS,
    STEADY,
    TRACK,
    WEBGL2,
    WEBGPU,
    Handler,
    SiteCase,
    cone,
    photo,
)

LIT = "layers=terrain&antialias=none&clouds=0"


class Interface(SiteCase):
    def write_files(self) -> list[Path]:
        """A terrain, its photo and a track."""
        for name, contents in [("cone.tif", cone(65)), ("photo.png", photo()), ("walk.gpx", TRACK.encode())]:
            (self.folder / name).write_bytes(contents)
        return [self.folder / name for name in ["cone.tif", "photo.png", "walk.gpx"]]

    def choose(self, page: Page, path: Path, *names: str, by_touch: bool = False) -> None:
        with page.expect_file_chooser() as chooser:
            self.press(page, *names, by_touch=by_touch)
        chooser.value.set_files(path)

    def screenshot(self, page: Page, name: str, by_touch: bool) -> Image.Image:
        self.settle(page)
        with page.expect_download() as download:
            self.press(page, "Menu", "Save", "Screenshot", by_touch=by_touch)
        download.value.save_as(SCREENSHOTS / f"{name}.png")
        return Image.open(SCREENSHOTS / f"{name}.png")

    def saves_and_reopens(self, name: str, page: Page, files: list[Path], by_touch: bool) -> None:
        terrain, picture, track = files
        self.choose(page, terrain, "Menu", "Open", "Files…", by_touch=by_touch)
        self.shows(page, "#messages", f"opened {terrain.name}")
        self.press(page, "Orbit", by_touch=by_touch)
        self.choose(page, picture, "Menu", "Overlays", "Add a photo…", by_touch=by_touch)
        page.wait_for_function("'Remove' in page.controls")
        self.choose(page, track, "Add a track…", by_touch=by_touch)
        self.press(page, "Yellow", "Menu", "Light", "Evening", by_touch=by_touch)
        self.settle(page)
        page.screenshot(path=SCREENSHOTS / f"{name}-light.png")
        if by_touch:
            for control, (left, top, right, bottom) in page.evaluate("page.controls").items():
                self.assertTrue(left >= 0 and right <= 390 and bottom - top >= 30, control)
        with page.expect_download() as download:
            self.press(page, "Menu", "Save", "Save the scene", by_touch=by_touch)
        saved = self.folder / download.value.suggested_filename
        download.value.save_as(saved)
        page.click("#dismiss")
        before = self.screenshot(page, f"{name}-before", by_touch)
        self.assertIn(f"--drape {picture.name} --overlay ", before.info["Comment"])
        page.click("#dismiss")
        self.press(page, "Menu", "Light", "Noon", "Zoom in", by_touch=by_touch)
        self.choose(page, saved, "Menu", "Open", "Files…", by_touch=by_touch)
        self.shows(page, "#messages", f"opened {saved.name}")
        after = self.screenshot(page, f"{name}-reopened", by_touch)
        self.assertIsNone(ImageChops.difference(before, after).getbbox())
        self.assertGreater(len(after.getcolors(1 << 24) or []), 500)
        self.assertEqual(self.errors, [])

    def test_webgpu_saves_and_reopens_a_scene_by_mouse(self) -> None:
        self.bake("first.hzt", 33)
        page = self.open(WEBGPU, f"still&{LIT}&target-fps=0&render-scale=0.3&terrain=first.hzt", size=(640, 560))
        self.saves_and_reopens("webgpu-mouse", page, self.write_files(), by_touch=False)

    def test_webgl2_saves_and_reopens_a_scene_by_touch(self) -> None:
        self.bake("first.hzt", 33)
        page = self.open(WEBGL2, f"still&{LIT}&target-fps=0&render-scale=0.3&terrain=first.hzt", size=(390, 844))
        self.saves_and_reopens("webgl2-touch", page, self.write_files(), by_touch=True)

    def test_a_png_is_given_its_scale_and_the_address_keeps_it(self) -> None:
        image = Image.new("I;16", (33, 33))
        image.putdata([2000 * (index % 33) for index in range(33 * 33)])
        image.save(self.folder / "ramp.png")
        flags = "shading=flat&layers=terrain&pixel-error=8&target-fps=0"
        page = self.open(WEBGL2, f"{flags}&terrain=ramp.png&height-range=100,755.35&camera=aerial", size=(640, 600))
        self.shows(page, "#messages", "ramp.png does not give its scale")
        page.click("#dismiss")
        self.press(page, "Menu", "Scale", "Metres between samples field")
        page.fill("#field input", "30")
        page.keyboard.press("Enter")
        page.wait_for_url("**spacing=30&*")
        # The same flags wait for a file of the user's.
        page.goto(page.url.replace("terrain=", "file="))
        self.shows(page, "#messages", "This view is of ramp.png")
        page.set_input_files("#picker", self.folder / "ramp.png")
        self.shows(page, "#messages", "opened ramp.png")
        with page.expect_download() as download:
            self.press(page, "Menu", "Save", "Save the scene")
        info = self.info(download.value)
        self.assertEqual((info["spacing"], round(info["min"]), round(info["max"])), ([30, 30], 100, 740))

    def test_fingers_pan_pinch_and_walk(self) -> None:
        self.bake("cone.hzt", 65)
        view = "terrain=cone.hzt&camera=320,5400,320,0,-90&shading=flat&layers=terrain&pixel-error=8&target-fps=0"
        page = self.open(WEBGL2, view, size=(390, 844))
        self.settle(page)
        touch = page.context.new_cdp_session(page)

        def fingers(kind: str, *places: tuple[float, float]) -> None:
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
            self.frames(page, 2)

        fingers("Start", (175, 422), (215, 422))
        fingers("Move", (155, 422), (235, 422))
        fingers("End")
        self.wait_until(page, lambda: abs(self.camera(page)[1] - 5200) < 3)
        fingers("Start", (195, 422))
        fingers("Move", (95, 422))
        fingers("End")
        # 100 of 844 points, at 60° and 200 m.
        self.wait_until(page, lambda: abs(self.camera(page)[0] - 320 - 27.4) < 1)
        self.press(page, "Walk", by_touch=True)
        self.wait_until(page, lambda: self.camera(page)[4] == 0 and self.camera(page)[1] < 5012)
        start, (left, top, right, _) = self.camera(page), page.evaluate("page.controls.Pad")
        fingers("Start", ((left + right) / 2, top + 10))
        self.wait_until(page, lambda: math.dist(self.camera(page)[:3], start[:3]) > 2)
        self.assertEqual(self.flag(page, "move"), "walk")

    def test_a_place_is_baked_from_the_sites_own_tiles(self) -> None:
        tile = io.BytesIO()
        Image.new("RGB", (256, 256), (135, 208, 0)).save(tile, "PNG")
        (self.folder / "tile.png").write_bytes(tile.getvalue())
        page = self.open(WEBGL2, f"{PLAIN}&place=46.56N,7.98E&radius=0.2&tiles=tile.png?{{z}}/{{x}}/{{y}}")
        self.settle(page)
        with page.expect_download() as download:
            page.keyboard.press("F2")
        self.assertEqual(self.info(download.value)["max"], 2000)

    def test_a_published_scene_shows_with_its_credit_and_progress(self) -> None:
        self.write_files()
        scene = "version = 1\ninputs = 'cone.tif'\ndrape = 'photo.png'\ncamera = '320,5500,320,0,-90'\ncredit = 'Ours'"
        (self.folder / "scene.toml").write_text(scene)
        command = [str(ROOT / "scripts/web"), "--build", "scene.toml", "--overlay", "walk.gpx"]
        subprocess.run(command, cwd=self.folder, env={**os.environ, "DIST": "site"}, check=True)
        self.address += "site/"
        page = self.open(WEBGL2, f"{STEADY}&{LIT}")
        published = self.picture(page, "published")
        purple = sum(count for count, color in published.getcolors(1 << 24) or [] if self.is_purple(color))
        self.assertGreater(purple, 5000)
        self.assertNotIn("terrain=", page.url)
        self.assertNotIn("/some/folder/site/scene.hzt whole", Handler.requests)
        page.add_init_script(
            """globalThis.said = [];
            new MutationObserver(() => said.push(document.querySelector("#message")?.textContent))
                .observe(document, { childList: true, subtree: true })"""
        )
        page.goto(f"{page.url}&credit=Somebody else")
        changed = ImageChops.difference(published, self.picture(page, "published-credit")).getbbox()
        self.assertTrue(changed and changed[0] > 300 and changed[1] > 220, changed)
        self.assertLessEqual({"Loading the program: 100%", "Loading the scene: 100%"}, set(page.evaluate("said")))

    @staticmethod
    def is_purple(color: object) -> bool:
        return isinstance(color, tuple) and min(color[0], color[2]) > color[1] + 30
