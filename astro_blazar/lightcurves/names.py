"""Source names, compared the way that astronomers spell them."""

import difflib
from collections.abc import Mapping

_SPELLING = str.maketrans({" ": None, "_": None, "\xa0": None, "\u2013": "-", "\u2212": "-"})
_PREFIXES = {"mkn": "mrk", "markarian": "mrk", "bllacertae": "bllac", "4fgl+": "4fgl"}


def name_key(name: str) -> str:
    """The form in which names are compared: ``Mkn 421`` and ``mrk421`` give the same key."""
    key = name.strip().casefold().translate(_SPELLING)
    for prefix, usual in _PREFIXES.items():
        if key.startswith(prefix):
            return usual + key[len(prefix) :]
    return key


def suggest(name: str, known: Mapping[str, str]) -> str:
    """A "did you mean" clause from ``known``, which maps keys to names, or ""."""
    close = difflib.get_close_matches(name_key(name), known, n=3, cutoff=0.7)
    return f"; did you mean {', '.join(known[key] for key in close)}?" if close else ""
