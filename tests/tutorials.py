"""Running the code of a page of the manual."""

import re
import shutil
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^\.\. code-block:: python\n((?:\n|   .*\n)+)", re.MULTILINE)


def run(page, request):
    text = (ROOT / "docs" / f"{page}.rst").read_text(encoding="utf-8")
    names = {}
    exec(textwrap.dedent("".join(BLOCK.findall(text))), names)
    for figure in re.findall(r"figure:: figures/(\S+)", text):
        assert Path(figure).read_bytes().startswith(b"\x89PNG")
        if folder := request.config.getoption("--save-figures"):
            shutil.copy(figure, request.config.invocation_params.dir / folder)
    return names
