#!/usr/bin/env python3
"""Times hiz-terrain and Bevy on the same views, taking turns so that noise hits both alike."""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

HERE = Path(__file__).resolve().parent
RELEASE = HERE.parent.parent / "target" / "release"
CULLS = ("gpu", "cpu")
VARIANTS = {"indirect": "", "direct": "--direct --strip", "occlusion": "--occlusion"}

# Median milliseconds by view, then by cull mode or Bevy variant.
Times = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Row:
    """One view's median frame times, in milliseconds."""

    view: str
    ours: dict[str, float]
    bevy: dict[str, float]

    def ratio(self, cull: str) -> float:
        """Our frame rate over that of the variant that is fastest in this view."""
        return min(self.bevy.values()) / self.ours[cull]


def run_json(*command: str | Path) -> Any:
    """Runs a program and parses what it prints."""
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def time_ours(args: argparse.Namespace, views: list[Any]) -> tuple[str, Times]:
    """Returns the adapter's name and the times. The cameras are the export's, so both sides must agree."""
    cameras = [f"--camera={','.join(map(str, view['camera']))}" for view in views]
    flags = f"--json --lod {args.lod} --layers terrain --shading flat --cull {','.join(CULLS)} --frames {args.frames}"
    result = run_json(args.hiz_terrain, "bench", *flags.split(), *cameras, *args.heightmap)

    def median(cull: str, index: int) -> float:
        frames = result["modes"][cull]["frames"][index * args.frames :][: args.frames]
        return statistics.median_low(float(frame["frame_ms"]) for frame in frames)

    times = {view["name"]: {cull: median(cull, index) for cull in CULLS} for index, view in enumerate(views)}
    return result["adapter"], times


def time_bevy(args: argparse.Namespace, export: Path, preset: str, adapter: str) -> Times:
    """Runs every variant on one preset."""
    times: Times = {}
    for variant, flags in args.variants.items():
        result = run_json(args.bevy, export, "--views", preset, "--frames", str(args.frames), *shlex.split(flags))
        if result["adapter"] not in adapter:
            sys.exit(f"error: Bevy chose {result['adapter']}, and hiz-terrain {adapter}")
        for view in result["views"]:
            times.setdefault(view["name"], {})[variant] = view["frame_ms"]
    return times


def measure(args: argparse.Namespace, export: Path) -> list[Row]:
    """Exports the views afresh, and times both renderers preset by preset."""
    presets: dict[str, list[Any]] = {}
    for view in run_json(args.export_views, f"--lod={args.lod}", export, *args.heightmap)["views"]:
        presets.setdefault(view["name"].partition("+")[0], []).append(view)
    rows: list[Row] = []
    for preset, views in presets.items():
        adapter, ours = time_ours(args, views)
        bevy = time_bevy(args, export, preset, adapter)
        rows += (Row(name, ours[name], bevy[name]) for name in ours)
        print(f"timed {preset} on {adapter}", file=sys.stderr)
    return rows


def print_table(rows: list[Row]) -> None:
    """Prints each view, then the means and the worst views."""

    def line(label: str, cells: list[str]) -> None:
        print(f"{label:<12}" + "".join(f"{cell:>19}" for cell in cells))

    times = [*(f"{cull} ms" for cull in CULLS), *(f"Bevy {variant} ms" for variant in rows[0].bevy)]
    line("view", times + [f"{cull} over Bevy" for cull in CULLS])
    table = [[*row.ours.values(), *row.bevy.values(), *map(row.ratio, CULLS)] for row in rows]
    for row, values in zip(rows, table, strict=True):
        line(row.view, [f"{value:.2f}" for value in values])
    line("mean", [f"{statistics.mean(column):.2f}" for column in zip(*table, strict=True)])
    for cull in CULLS:
        ratios = [(row.ratio(cull), row.view) for row in rows]
        mean, (worst, view) = statistics.mean(ratio for ratio, _ in ratios), min(ratios)
        # One view that hides nearly everything can lift the mean of ratios, but not this.
        total = sum(min(row.bevy.values()) for row in rows) / sum(row.ours[cull] for row in rows)
        print(f"--cull {cull} over Bevy's best: mean {mean:.2f}, by total time {total:.2f}, worst {worst:.2f} ({view})")


def parse_args() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heightmap", nargs="?", help="an elevation file (default: the demo)")
    parser.add_argument("--frames", type=int, default=5, help="timed frames for each view (default: 5)")
    parser.add_argument("--lod", choices=("error", "distance"), default="error", help="how tiles are selected")
    parser.add_argument("--variant", action="append", metavar="NAME=FLAGS", help="Bevy settings, in place of the usual")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the times here")
    parser.add_argument("--hiz-terrain", type=Path, metavar="PROGRAM", default=RELEASE / "hiz-terrain")
    parser.add_argument("--export-views", type=Path, metavar="PROGRAM", default=RELEASE / "examples/export_views")
    parser.add_argument("--bevy", type=Path, metavar="PROGRAM", default=HERE / "bevy/target/release/bevy-peer")
    args = parser.parse_args()
    if args.frames < 1:
        parser.error("--frames must be 1 or more")
    args.heightmap = [args.heightmap] if args.heightmap else []
    args.variants = dict(text.partition("=")[::2] for text in args.variant or []) or VARIANTS
    return args


def main() -> None:
    """Runs the comparison."""
    args = parse_args()
    try:
        with TemporaryDirectory() as folder:
            rows = measure(args, Path(folder) / "views.bin")
        print_table(rows)
        if args.json:
            args.json.write_text(json.dumps([asdict(row) for row in rows]))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
