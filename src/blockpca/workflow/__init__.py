"""What the Snakefile and the launcher need. It starts with every run, so it imports no NumPy."""

import zlib
from functools import cache
from pathlib import Path

from blockpca import __version__

_SHIPPED = Path(__file__).parent / "files"
# A wheel carries the Snakefile and its folders; a checkout has them at its top.
ROOT = _SHIPPED if _SHIPPED.is_dir() else Path(__file__).parents[3]


@cache
def release() -> str:
    """The version and a checksum of the code, since installs from git share a version."""
    checksum = 0
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.suffix in (".py", ".html", ".js", ".css"):
            checksum = zlib.crc32(path.read_bytes(), checksum)
    return f"{__version__}+{checksum:08x}"
