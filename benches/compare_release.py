#!/usr/bin/env python3
"""Runs an earlier build and this one in turn, and prints the first table of docs/performance.md.

Build the earlier one from its commit first:

    git worktree add ../release 7e878a8 && cargo build --release --manifest-path ../release/Cargo.toml
    benches/compare_release.py ../release/target/release/hiz-terrain --terrain canyon.tif

`start` opens windows, so it needs a display; `xvfb-run` will do. `picture` needs Pillow.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import Any

BINARY = Path(__file__).resolve().parent.parent / "target" / "release" / "hiz-terrain"
TOUR = Path(__file__).resolve().parent.parent / "data" / "demo_route.json"
PRESETS = ("valley", "slope", "summit", "aerial")
VIEWS = {name: name for name in (*PRESETS, "cave")} | {"lake": "11300,620,11900,322,-3"}
BARE = "--layers terrain --shading flat"
CLUSTER_TRIANGLES = 32


def run(program: Path, flags: str, *inputs: str | Path, env: dict[str, str] | None = None) -> tuple[bytes, int]:
    """Returns what a program prints, and its peak memory in bytes."""
    with subprocess.Popen([program, *flags.split(), *inputs], stdout=subprocess.PIPE, env=env) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"error: {program} {flags} failed")
    return output, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def frames_of(output: bytes) -> dict[str, list[dict[str, Any]]]:
    """The frames of `bench --json`, by cull mode."""
    return {name: mode["frames"] for name, mode in json.loads(output)["modes"].items()}


def print_row(label: str, values: Sequence[float], decimals: int = 2) -> None:
    """Prints a line of the table."""
    print(f"{label:<44}" + "".join(f"{value:9.{decimals}f}" for value in values), flush=True)


def frame_rates(args: argparse.Namespace) -> None:
    """The frame rate over the earlier build's in the six views, with default settings and at low quality."""
    print(f"{'':<44}" + "".join(f"{name:>9}" for name in (*VIEWS, "geomean", "worst")))
    earlier, now = args.builds
    runs = {"earlier": (earlier, ""), "medium": (now, ""), "low": (now, "--quality low")}
    for size, count in (("1920x1080", args.frames), ("320x180", 3 * args.frames)):
        times: dict[tuple[str, str], list[float]] = {}
        for camera in VIEWS.values():
            for name, (program, more) in runs.items():
                flags = f"bench --json --size {size} --cull {args.cull} --frames {count} --camera {camera} {more}"
                for path, frames in frames_of(run(program, flags)[0]).items():
                    times.setdefault((path, name), []).append(median(frame["frame_ms"] for frame in frames))
        for path in args.cull.split(","):
            for name in runs:
                print_row(f"{size} {path}: {name}, ms", times[path, name], 0)
            for name in ("medium", "low"):
                rates = [old / new for old, new in zip(times[path, "earlier"], times[path, name], strict=True)]
                print_row(f"{size} {path}: {name} over earlier", [*rates, geometric_mean(rates), min(rates)])


def triangles(args: argparse.Namespace) -> None:
    """How many times fewer triangles the terrain has, in each preset and in all four."""
    cameras = " ".join(f"--camera {preset}" for preset in PRESETS)
    for inputs in [[], *([terrain] for terrain in args.terrain)]:
        flags = f"bench --json --cull {args.cull} --frames 1 {cameras}"
        old, new = (frames_of(run(program, flags, *inputs)[0]) for program in args.builds)
        for path in new:
            before, after = (
                [frame.get("triangles_drawn", CLUSTER_TRIANGLES * frame["clusters_drawn"]) for frame in frames[path]]
                for frames in (old, new)
            )
            ratios = [a / b for a, b in zip([*before, sum(before)], [*after, sum(after)], strict=True)]
            print_row(f"{inputs[0].stem if inputs else 'demo'} {path}: fewer triangles", ratios)


def culling(args: argparse.Namespace) -> None:
    """Bare terrain's frame rate over `--cull frustum`: in the valley's four views, and in the emptiest of sixteen."""
    cameras = " ".join(f"--camera {preset}+{turn}" for preset in PRESETS for turn in (0, 90, 180, 270))
    flags = f"bench --json {BARE} --lod distance --cull {args.cull},frustum --frames {args.frames} {cameras}"
    modes = frames_of(run(args.builds[1], flags)[0])
    times = {
        mode: [median(frame["frame_ms"] for frame in frames[view * args.frames :][: args.frames]) for view in range(16)]
        for mode, frames in modes.items()
    }
    emptiest = times["frustum"].index(min(times["frustum"]))
    for path in args.cull.split(","):
        rates = [frustum / own for frustum, own in zip(times["frustum"], times[path], strict=True)]
        print_row(f"bare {path} over frustum: valley, emptiest", [sum(rates[:4]) / 4, rates[emptiest]])


def flight(args: argparse.Namespace) -> None:
    """The render thread's 99th percentile and the peak memory of a streaming flight: earlier, now, and their ratio."""
    for path in args.cull.split(","):
        slowest, peaks = [], []
        for program in args.builds:
            output, peak = run(program, f"bench --json --live --speed 20 --frames 250 --size 320x180 --cull {path}")
            times = sorted(frame["render_cpu_ms"] for frame in frames_of(output)[path])
            slowest.append(times[round(0.99 * (len(times) - 1))])
            peaks.append(peak / 1e6)
        print_row(f"flight {path}: 99th percentile, ms", [*slowest, slowest[1] / slowest[0]])
        print_row(f"flight {path}: peak memory, MB", [*peaks, peaks[1] / peaks[0]])


def start(args: argparse.Namespace) -> None:
    """Seconds to the window's first picture with no shader cache: earlier, now, and their ratio."""
    env = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}

    def seconds(program: Path, path: str) -> float:
        began = time.perf_counter()
        run(program, f"--frames 1 --cull {path}", env=env)
        return time.perf_counter() - began

    for path in args.cull.split(","):
        rounds = [[seconds(program, path) for program in args.builds] for _ in range(args.frames)]
        old, new = map(median, zip(*rounds, strict=True))
        print_row(f"first picture {path}, s", [old, new, new / old])


def antialiasing(args: argparse.Namespace) -> None:
    """The RMS error at 480x270 with temporal antialiasing over that with none. The truth is 1920x1080, averaged down."""
    from PIL import Image, ImageChops, ImageStat

    with TemporaryDirectory() as name:
        folder = Path(name)

        def render(flags: str, *inputs: str | Path) -> Image.Image:
            run(args.builds[1], f"render {flags}", *inputs, "-o", folder / "frame{}.png")
            last = max(folder.glob("frame*.png"), key=lambda path: path.stat().st_mtime_ns)
            return Image.open(last).convert("RGB")

        def ratio(still: Sequence[str | Path], moving: Sequence[str | Path]) -> float:
            truth = render("--size 1920x1080 --antialias none", *still).reduce(4)
            frames = render("--size 480x270 --antialias none", *still), render("--size 480x270", *moving)
            plain, temporal = (sum(ImageStat.Stat(ImageChops.difference(frame, truth)).sum2) for frame in frames)
            return float((temporal / plain) ** 0.5)

        def in_flight(first: int) -> float:
            """The last of 31 frames over one second of the stored tour, which has two keys a second."""
            keys = json.loads(TOUR.read_text())["keys"][first : first + 3]
            (folder / "route.json").write_text(json.dumps({"version": 1, "keys": keys}))
            route = ["--route", str(folder / "route.json"), "--frames"]
            return ratio([*route, "2"], [*route, "31"])

        print_row("RMS error over none: held", [ratio(["--camera", it], ["--camera", it]) for it in VIEWS.values()])
        print_row("RMS error over none: along the tour", [in_flight(first) for first in range(10, 370, 60)])


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    part.__name__: part for part in (frame_rates, antialiasing, triangles, culling, flight, start)
}


def main() -> None:
    """Reads the command line and runs the parts."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("earlier", type=Path, help="the earlier build's program")
    parser.add_argument("--hiz-terrain", type=Path, metavar="PROGRAM", default=BINARY, help="this build's program")
    parser.add_argument("--terrain", type=Path, action="append", default=[], help="count triangles on this file too")
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part alone; may be repeated")
    parser.add_argument("--cull", default="gpu,cpu", help="the cull paths (default: gpu,cpu)")
    parser.add_argument("--frames", type=int, default=5, help="timed frames for each view (default: 5)")
    args = parser.parse_args()
    if args.frames < 1:
        parser.error("--frames must be 1 or more")
    args.builds = [args.earlier, args.hiz_terrain]
    try:
        for name in args.only or PARTS:
            PARTS[name](args)
    except OSError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
