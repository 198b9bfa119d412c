"""Source names, compared the way that astronomers spell them."""

import difflib
import re
from collections.abc import Mapping

_SPELLING = str.maketrans(
    {
        **dict.fromkeys(" _~$\xa0\u2009\u202f"),
        **dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-"),
    }
)
_PREFIXES = {
    "mkn": "mrk",
    "markarian": "mrk",
    "bllacertae": "bllac",
    "4fgl+": "4fgl",
    "4c+": "4c",
    "pksb": "pks",
}
_PREFIX = re.compile("|".join(map(re.escape, _PREFIXES)))
# NED and TeVCat pad the numbers of these catalogs, as in "TON 0599".
_PADDED = re.compile(r"(mrk|ngc|ic|3c|ton|rbs|ugc|nrao)0+(?=\d)")


def name_key(name: str) -> str:
    """The form in which names are compared: ``Mkn 421`` and ``mrk421`` give the same key."""
    key = name.strip().casefold()
    if not key.isalnum():
        key = key.translate(_SPELLING)
    if prefix := _PREFIX.match(key):
        key = _PREFIXES[prefix[0]] + key[prefix.end() :]
    return padded[1] + key[padded.end() :] if (padded := _PADDED.match(key)) else key


def suggest(name: str, known: Mapping[str, str]) -> str:
    """A "did you mean" clause from ``known``, which maps keys to names, or ""."""
    close = difflib.get_close_matches(name_key(name), known, n=3, cutoff=0.7)
    return f"; did you mean {', '.join(known[key] for key in close)}?" if close else ""
