#!/usr/bin/env python3
"""Build, check and try rbsim. Each command sets up what it needs under .dev."""

from __future__ import annotations

import argparse
import sys

from rbsim_dev.build import build
from rbsim_dev.commands import DevError
from rbsim_dev.lint import lint
from rbsim_dev.platforms import PLATFORMS, this_platform


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    command = commands.add_parser("lint", help="run ruff and mypy")
    command.add_argument("--fix", action="store_true", help="let ruff mend and format what it can")

    command = commands.add_parser("build", help="put the engine's wheel and the extension's zips in dist/")
    command.add_argument(
        "--platform", action="append", choices=["this", *PLATFORMS], help="only this one (default: all)"
    )
    return parser


def main() -> int:
    options = make_parser().parse_args()
    try:
        if options.command == "lint":
            lint(options.fix)
        else:
            build(this_platform() if name == "this" else name for name in options.platform or PLATFORMS)
    except DevError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
