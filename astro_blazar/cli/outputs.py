"""Where a command's answer goes. Paths are checked before any long work starts."""

from __future__ import annotations

import argparse
import csv
import os
from pathlib import Path
from typing import TYPE_CHECKING

from astro_blazar.errors import InputError
from astro_blazar.utils.files import refuse_input, writable_path

if TYPE_CHECKING:
    from astro_blazar.learning.task import Task
    from astro_blazar.results import Result


def add_reports(parser: argparse.ArgumentParser, also: str = "") -> None:
    """``-o FILE`` and ``--rows``, for `report`."""
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help=f"a report in the format of the suffix (.csv, .html, .fits, ...); repeatable{also}",
    )
    parser.add_argument("--rows", type=_row_count, metavar="N", help="how many rows to print")
    add = parser.add_argument_group("what the reports hold").add_argument
    add(
        "--output-columns",
        type=_headings,
        metavar="NAME[=HEADING],...",
        help="the columns of the reports, as in 'name,p_bll=BL Lac probability'",
    )
    add("--output-table", metavar="NAME", help="a supporting table in place of the main one")
    add("--caption", help="a journal table's caption, or another report's title")


def _row_count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected 0 or more rows, not {text!r}")
    return int(text)


def _headings(text: str) -> dict[str, str]:
    parts = (part.partition("=") for part in next(csv.reader([text]), []))
    return {name.strip(): heading.strip() for name, _, heading in parts}


def check_reports(arguments: argparse.Namespace) -> None:
    """Refuse an unknown suffix, a missing folder, or a report that would replace an input."""
    from astro_blazar.results import writer_for

    if not arguments.output and (arguments.caption or arguments.output_table):
        raise InputError("--caption and --output-table describe a report; add -o FILE")
    for path in arguments.output:
        writer_for(path)
        check_destination(path, arguments)


def check_destination(path: str, arguments: argparse.Namespace) -> None:
    """Refuse a path that cannot be written, or one that another argument names too.

    The files inside a folder are known only once it is read, and are checked on writing.
    """
    target = writable_path(path)
    others = [value for name, value in vars(arguments).items() if name != "output"]
    words = [word for value in others for word in (value if isinstance(value, list) else [value])]
    for word in words:
        if isinstance(word, str) and os.path.realpath(word) == str(target) and target.exists():
            raise InputError(f"cannot write {path}: it is also an input")


def write_reports(result: Result, arguments: argparse.Namespace) -> list[Path]:
    """Write each ``-o`` file, or none if one of them is an input."""
    for path in arguments.output:
        refuse_input(path)
    chosen = result.select(
        arguments.output_columns, table=arguments.output_table, caption=arguments.caption
    )
    return [chosen.write(path) for path in arguments.output]


def report(result: Result, arguments: argparse.Namespace, rows: int | None = 10) -> None:
    """Write each ``-o`` file, then print the summary."""
    written = write_reports(result, arguments)
    if not arguments.output:
        result = result.select(arguments.output_columns)
    print(result.summary(rows if arguments.rows is None else arguments.rows))
    for path in written:
        print(f"Wrote {path}")


def add_folder(parser: argparse.ArgumentParser, default: str) -> None:
    """``-o FOLDER``, for `report_folder`."""
    parser.add_argument(
        "-o", "--output", default=default, metavar="FOLDER", help=f"default: {default}"
    )


def report_folder(result: Result, arguments: argparse.Namespace) -> None:
    """Write every table and figure, then print the summary."""
    folder = result.write_folder(arguments.output)
    print(result.summary(max_rows=40))
    print(f"Wrote {len(result.tables) + 1} tables and {len(result.plots)} figures to {folder}")


def add_model_file(parser: argparse.ArgumentParser) -> None:
    """``-o FILE.npz``, for `save_model`."""
    parser.add_argument("-o", "--output", required=True, metavar="FILE.npz", help="the model file")


def save_model(task: Task, arguments: argparse.Namespace) -> None:
    """Save a fitted task to ``-o``."""
    task.save(arguments.output)
    print(f"Wrote {task!r} to {arguments.output}")
