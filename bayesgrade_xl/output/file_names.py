"""File names for students' ids that are safe, and distinct, on every system."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from bayesgrade_xl.names import fold

_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f<>:"/\\|?*#%\u202a-\u202e\u2066-\u2069]|^[. -]|[. ]$|(?<=\.)\.'
)
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(\.|$)")
_MOST_BYTES = 100


def file_stems(ids: Sequence[str]) -> list[str]:
    """Return a name for each id: the id itself, or a cleaned one with a checksum of it."""
    folded = [fold(each) for each in ids]
    spellings = Counter(folded)
    stems: dict[str, str] = {}
    for each, key in zip(ids, folded, strict=True):
        stem = _UNSAFE.sub("_", each.encode()[:_MOST_BYTES].decode(errors="ignore"))
        if _RESERVED.match(key):
            stem = f"_{stem}"
        if stem != each or spellings[key] > 1 or not stem:
            stem += f"~{zlib.crc32(each.encode()):08x}"
            key = fold(stem)
            while key in stems or key in spellings:
                stem, key = stem + "~", key + "~"
        stems[key] = stem
    return list(stems.values())
