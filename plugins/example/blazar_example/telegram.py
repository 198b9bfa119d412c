"""The first rows of any result."""

from pathlib import Path

import astro_blazar as ab


def write(result: ab.Result, path: Path) -> None:
    path.write_text(result.summary(max_rows=3) + "\nSTOP\n", encoding="utf-8")
