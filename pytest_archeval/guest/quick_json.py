"""JSON through its C half alone. `json` imports `re`, which would nearly double the start of every sandbox."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(text: str) -> Any:
    return _json.make_scanner(_Defaults)(text, 0)[0]  # type: ignore[arg-type]


def dumps(value: Any) -> str:
    encode = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(encode(value, 0))
