"""A baked file streams from a server that fails, lies, stalls or replaces it."""

import os
from collections.abc import Callable

from playwright.sync_api import Page, expect
from site_case import STEADY, WEBGL2, Handler, SiteCase


class Server(SiteCase):
    def scripts_alone(self) -> Page:
        """A page with `server.js` as `server`, and no viewer."""
        page = self.open(WEBGL2, "terrain=//elsewhere.invalid/a.hzt")
        self.shows(page, "#message", "must name a file on this site")
        page.evaluate("async () => void (globalThis.server = await import('./server.js'))")
        return page

    def test_a_wrong_answer_is_asked_for_again(self) -> None:
        self.bake("cone.hzt", 65)
        contents = (self.folder / "cone.hzt").read_bytes()
        size = len(contents)
        faults: dict[str, Callable[[Handler], bool]] = {
            "an error page": lambda request: request.answer(200),
            "half the file": lambda request: request.answer(200, contents[:200]),
            "a short body": lambda request: request.answer(206, contents[20:30], f"bytes 20-59/{size}"),
            "a shorter range": lambda request: request.answer(206, contents[20:30], f"bytes 20-29/{size}"),
            "another range": lambda request: request.answer(206, contents[:40], f"bytes 0-39/{size}"),
            "403": lambda request: request.answer(403),
            "404": lambda request: request.answer(404),
            "no ranges": lambda request: request.answer(200, contents),
        }
        page = self.scripts_alone()
        read = "async () => [...new Uint8Array(await (await file.slice(20, 60)).arrayBuffer())]"
        for name, fault in faults.items():
            with self.subTest(name):

                def once(request: Handler, fault: Callable[[Handler], bool] = fault) -> bool:
                    Handler.fault = None
                    return fault(request)

                page.evaluate("globalThis.file = new server.ServerFile('cone.hzt', 'cone.hzt')")
                for _ in ["on opening", "in flight"][: 1 if name == "no ranges" else 2]:
                    Handler.fault = once
                    self.assertEqual(bytes(page.evaluate(read)), contents[20:60])
                    self.assertIsNone(Handler.fault)
                    expect(page.locator("#statuses")).to_be_empty()

    def test_only_a_stall_ends_a_download(self) -> None:
        page = self.scripts_alone()
        page.clock.install()
        page.evaluate(
            """() => {
                globalThis.bodies = [];
                globalThis.fetch = async (_, { signal }) => new Response(new ReadableStream({ start(body) {
                    bodies.push(body);
                    signal.onabort = () => body.error(signal.reason);
                } }));
                globalThis.result = server.download("slow.bin", "slow.bin");
            }"""
        )
        page.clock.run_for(31_000)
        self.shows(page, "#statuses", "slow.bin: the server has stopped sending; trying again")
        page.wait_for_function("bodies.length === 2")
        for _ in range(60):
            page.evaluate("bodies[1].enqueue(new Uint8Array(1))")
            page.clock.run_for(10_000)
        self.assertEqual(page.evaluate("async () => (bodies[1].close(), [(await result).size, bodies.length])"), [60, 2])

    def test_the_page_waits_for_a_busy_server_and_notices_a_new_version(self) -> None:
        self.bake("cone.hzt", 1101)
        Handler.fault = lambda request: request.answer(503)
        page = self.open(WEBGL2, f"{STEADY}&terrain=cone.hzt&camera=500,20000,500,135,-30&shading=flat&pixel-error=2")
        self.shows(page, "#statuses", "cone.hzt: the server answered 503; trying again")
        self.wait_until(page, lambda: sum(".hzt" in line for line in Handler.requests) >= 5)
        Handler.fault = None
        self.settle(page)
        expect(page.locator("#statuses")).to_be_empty()

        # The length stays, so only the ETag tells.
        os.utime(self.folder / "cone.hzt", (1, 1))
        page.keyboard.press("3")
        self.shows(page, "#messages", "cone.hzt has been replaced on the server")
        self.frames(page, 3)
        self.assert_shows_terrain(self.picture(page, "replaced"))
        self.assertEqual(self.flag(page, "terrain"), "cone.hzt")

