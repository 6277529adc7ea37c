"""Any id as one part of a path: "a/b" is "a~2Fb". The SQL function `msc_data.path_of` writes the same for `viewer_url`.

Percent-encoding would not do: servers turn %2F back into a slash before routing, and browsers resolve %2E%2E as "..".
"""

import re
from urllib.parse import unquote

_UNSAFE = re.compile(r"^\.|[^A-Za-z0-9_.-]")
_ESCAPED = re.compile("(?:~[0-9A-F]{2})+")


def to_path(part: str) -> str:
    return _UNSAFE.sub(lambda found: "".join(f"~{byte:02X}" for byte in found[0].encode()), part)


def from_path(part: str) -> str:
    return _ESCAPED.sub(lambda found: unquote(found[0].replace("~", "%")), part)
