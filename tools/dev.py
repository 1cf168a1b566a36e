#!/usr/bin/env python3
"""Try, test and build rbsim. Each command sets up what it needs under .dev."""

from __future__ import annotations

import argparse
import sys

from rbsim_dev.bench import PARTS, bench
from rbsim_dev.blenders import any_blender
from rbsim_dev.build import DIST, build
from rbsim_dev.commands import DevError
from rbsim_dev.demo import demo
from rbsim_dev.environments import BPY
from rbsim_dev.lint import lint
from rbsim_dev.platforms import PLATFORMS, this_platform
from rbsim_dev.repository import write_index
from rbsim_dev.suites import SUITES, run_suites


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, epilog=epilog, allow_abbrev=False)

    command = add("demo", "install the extension in a scratch profile, bake a preset and render a video")
    command.add_argument("--preset", default="gyroscope", help="default: gyroscope")

    command = add("test", "run the tests", "Other arguments go to pytest.")
    command.add_argument(
        "--suite", action="append", choices=SUITES, help="default: all but oldest and windows"
    )
    command.add_argument(
        "--bpy", action="append", choices=list(BPY), help="default: one whose Python is here"
    )
    command.add_argument(
        "--all", action="store_true", help="default to every suite, test, bpy and platform's zip"
    )
    command.add_argument("--no-skips", action="store_true", help="fail if a test is skipped")

    command = add("lint", "run ruff and mypy")
    command.add_argument("--fix", action="store_true", help="let ruff mend and format what it can")

    command = add("build", "put the engine's wheel, the extension's zips and their index in dist/")
    command.add_argument("--platform", action="append", choices=["this", *PLATFORMS], help="default: all")
    command.add_argument("--index", action="store_true", help="write index.json even with --platform")

    command = add("bench", "run the benchmarks", "Other arguments go to benchmarks/run.py.")
    command.add_argument("--part", action="append", choices=PARTS, help="default: all")
    command.add_argument("--scene", action="append", default=[], help="one of the large scenes; default: all")
    command.add_argument("--size", type=float, help="scales the number of bodies in large scenes; default: 1")
    command.add_argument(
        "--limit", type=float, help="the CPU seconds at which a race is stopped; default: 120"
    )
    return parser


def run(options: argparse.Namespace, others: list[str]) -> None:
    if options.command == "demo":
        demo(options.preset)
    elif options.command == "test":
        run_suites(
            options.suite or [], options.bpy or [], others, options.all, allow_skips=not options.no_skips
        )
    elif options.command == "lint":
        lint(options.fix)
    elif options.command == "build":
        build([this_platform() if name == "this" else name for name in options.platform or PLATFORMS])
        if options.index or not options.platform:
            write_index(DIST, any_blender())
    else:
        large = [f"--scene={name}" for name in options.scene]
        large += [
            f"--{name}={given}" for name in ("size", "limit") if (given := getattr(options, name)) is not None
        ]
        bench(options.part or PARTS, others, large)


def main() -> int:
    parser = make_parser()
    options, others = parser.parse_known_args()
    if others and options.command not in ("test", "bench"):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        run(options, others[1:] if others[:1] == ["--"] else others)
    except DevError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
