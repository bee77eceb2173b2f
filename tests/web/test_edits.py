"""Every way of leaving the page with unsaved edits asks first, and the edits can be downloaded."""

from playwright.sync_api import Dialog, Download, Page, expect
from site_case import PATIENCE_MS, PLAIN, WEBGL2, SiteCase, cone

# It looks down at the cone's top, which is at 5,000 m.
OVER_THE_TOP = f"{PLAIN}&terrain=cone.hzt&camera=320,5400,320,0,-90"


class Edits(SiteCase):
    def start(self) -> Page:
        self.bake("cone.hzt", 65)
        page = self.open(WEBGL2, OVER_THE_TOP)
        self.settle(page)
        page.keyboard.press("x")
        self.sculpt(page)
        return page

    def sculpt(self, page: Page) -> None:
        page.mouse.move(200, 120)
        self.frames(page, 2)
        page.keyboard.press("Space")
        expect(page.locator("body[data-unsaved]")).to_have_count(1, timeout=PATIENCE_MS)

    def assert_is_raised(self, download: Download) -> None:
        self.assertGreater(self.info(download, "--probe", "32,32")["probes"][0], 5000.05)

    def assert_asks_before_unloading(self, page: Page, closes: bool) -> None:
        asked: list[str] = []

        def stay(dialog: Dialog) -> None:
            asked.append(dialog.type)
            dialog.dismiss()

        page.once("dialog", stay)
        if closes:
            page.context.new_cdp_session(page).send("Page.close")
        else:
            page.evaluate("setTimeout(() => location.reload())")
        self.wait_until(page, lambda: asked == ["beforeunload"])

    def test_a_reload_a_close_and_another_file_ask_until_the_edits_are_saved(self) -> None:
        page = self.start()
        question = page.locator("#question")
        self.assert_asks_before_unloading(page, closes=False)
        self.assert_asks_before_unloading(page, closes=True)
        self.shows(page, "#messages", "Your edits are not saved")

        # A file that does not open is no reason to ask, and its name stays text.
        self.drop(page, "<b>notes.ecw", b"no heights")
        self.shows(page, "#messages", "<b>notes.ecw")
        expect(question).to_be_hidden()
        self.assert_fits_every_screen(page, "#panel", "message")
        page.tap("#dismiss")
        expect(page.locator("#panel")).to_be_hidden()

        self.drop(page, "other.tif", cone(33))
        self.shows(page, "dialog[open]", "Save your edits before opening other.tif?")
        self.assert_fits_every_screen(page, "#question", "question")
        page.keyboard.press("Escape")
        expect(question).to_be_hidden()
        with page.expect_download() as download:
            page.keyboard.press("F2")
        self.assert_is_raised(download.value)
        expect(page.locator("body[data-unsaved]")).to_have_count(0)

        # There are then as many edits as at the save, but other ones.
        page.keyboard.press("z")
        self.sculpt(page)
        page.set_input_files("#picker", self.folder / "cone.tif")
        self.shows(page, "dialog[open]", "before opening cone.tif?")
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        self.assert_is_raised(download.value)
        self.shows(page, "#messages", "opened cone.tif")

        page.keyboard.press("4")
        page.keyboard.press("x")
        self.sculpt(page)
        self.drop(page, "other.tif", cone(33))
        page.tap("#discard")
        self.shows(page, "#messages", "opened other.tif")
        expect(page.locator("body[data-unsaved]")).to_have_count(0)
        self.assertEqual(self.errors, [])

    def test_the_edits_outlive_a_fatal_error_and_a_failed_save(self) -> None:
        page = self.start()
        # The context is lost, and the browser gives no other.
        page.evaluate(
            """() => {
                const context = document.querySelector("canvas").getContext("webgl2");
                HTMLCanvasElement.prototype.getContext = () => null;
                context.getExtension("WEBGL_lose_context").loseContext();
            }"""
        )
        self.shows(page, "#message", "cannot run")
        self.assert_asks_before_unloading(page, closes=False)

        self.drop(page, "other.tif", cone(33))
        self.shows(page, "dialog[open]", "before opening other.tif?")
        page.evaluate("globalThis.RealWorker = Worker; Worker = class { constructor() { throw new Error('no room'); } }; 0")
        page.click("#save")
        self.shows(page, "dialog[open]", "The save failed: no room")
        page.evaluate("Worker = RealWorker; 0")
        page.click("#cancel")
        with page.expect_download() as download:
            page.click("#download")
        self.assert_is_raised(download.value)
