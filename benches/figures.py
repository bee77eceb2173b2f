#!/usr/bin/env python3
"""Prints the culling figures of docs/performance.md for one terrain, from runs of `hiz-terrain bench`."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import mean, median

BINARY = Path(__file__).resolve().parent.parent / "target" / "release" / "hiz-terrain"
PRESETS = ("valley", "slope", "summit", "aerial")
VIEWS = [f"{preset}+{turn}" for preset in PRESETS for turn in (0, 90, 180, 270)]
PATHS = ("gpu", "cpu")

# Each frame's numbers, by mode.
Frames = dict[str, list[dict[str, float]]]


def bench(args: argparse.Namespace, flags: str) -> Frames:
    """Runs one benchmark at 1920x1080."""
    fixed = f"bench --json --layers terrain --shading flat --lod {args.lod} {flags}"
    command = [args.hiz_terrain, *fixed.split(), *args.inputs]
    modes = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["modes"]
    return {name: mode["frames"] for name, mode in modes.items()}


def overdraw(frames: list[dict[str, float]]) -> list[float]:
    """Clusters drawn over clusters that own a pixel, for each frame in which one does."""
    return [frame["clusters_drawn"] / frame["clusters_visible"] for frame in frames if frame["clusters_visible"]]


def print_views(args: argparse.Namespace) -> None:
    """A row for each view, then the means."""
    cameras = " ".join(f"--camera {view}" for view in VIEWS)
    counted = bench(args, f"--cull gpu,cpu --frames 1 --count-visible {cameras}")
    timed = bench(args, f"--cull gpu,cpu,frustum --frames {args.frames} {cameras}")

    def milliseconds(mode: str, view: int) -> float:
        return median(frame["frame_ms"] for frame in timed[mode][view * args.frames :][: args.frames])

    print("view, in frustum, visible, drawn/visible gpu, cpu, frustum ms, rate over frustum gpu, cpu")
    rows = []
    for view, name in enumerate(VIEWS):
        frame, baseline = counted["gpu"][view], milliseconds("frustum", view)
        ratios = [mean(overdraw([counted[path][view]]) or [1.0]) for path in PATHS]
        rates = [baseline / milliseconds(path, view) for path in PATHS]
        rows.append([frame["clusters_in_frustum"], frame["clusters_visible"], *ratios, baseline, *rates])
        print_row(name, rows[-1])
    for index, preset in enumerate(PRESETS):
        print_row(f"mean {preset}", [mean(column) for column in zip(*rows[4 * index :][:4], strict=True)])
    print_row("mean", [mean(column) for column in zip(*rows, strict=True)])


def print_row(label: str, values: list[float]) -> None:
    """Counts come first, and have no decimals."""
    print(f"{label:<12}" + "".join(f"{value:9.{0 if index < 2 else 2}f}" for index, value in enumerate(values)))


def print_tour(args: argparse.Namespace) -> None:
    """The same over the moving tour."""
    tour = bench(args, f"--cull gpu,cpu,frustum --frames {args.moments} --count-visible")
    for path in PATHS:
        ratios = overdraw(tour[path])
        rate = sum(frame["frame_ms"] for frame in tour["frustum"]) / sum(frame["frame_ms"] for frame in tour[path])
        print(f"tour {path}: drawn/visible {mean(ratios):.2f}, worst {max(ratios):.2f}; rate over frustum {rate:.2f}")


def main() -> None:
    """Reads the command line and runs both parts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help="elevation files (default: the demo)")
    parser.add_argument("--lod", choices=("distance", "error"), default="distance")
    parser.add_argument("--frames", type=int, default=7, help="timed frames for each view (default: 7)")
    parser.add_argument("--moments", type=int, default=24, help="frames sampled from the tour (default: 24)")
    parser.add_argument("--hiz-terrain", type=Path, metavar="PROGRAM", default=BINARY)
    args = parser.parse_args()
    print_views(args)
    print_tour(args)


if __name__ == "__main__":
    main()
