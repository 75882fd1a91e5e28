"""Traces in Mooncake's format: a JSON object on each line, for one request."""

import gzip
import json
import lzma
import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

BLOCK_TOKENS = 512
MOST_REFERENCES = 4_000_000
MOST_LINE_CHARACTERS = 1 << 20
LARGEST_NUMBER = 2**32 - 1
OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open}


class BadTrace(Exception):
    """The trace cannot be replayed."""


class Request(NamedTuple):
    timestamp: int
    """In milliseconds."""
    input_length: int
    output_length: int
    hash_ids: list[int]


def read(path: Path) -> Iterator[Request]:
    """Times start at 0, and blocks are numbered from 1 in the order of their first use."""
    numbers: defaultdict[int, int] = defaultdict(count(1).__next__)
    start, latest, references = None, 0, 0
    for line_number, line in _lines(path):
        try:
            request = _parse(line)
            start = request.timestamp if start is None else start
            if not latest <= request.timestamp - start <= LARGEST_NUMBER:
                raise ValueError("timestamps must be in order, and within 49 days of the first")
            references += len(request.hash_ids)
            if references > MOST_REFERENCES:
                raise ValueError(f"a replay takes at most {MOST_REFERENCES:,} hash_ids in all: set `requests`")
        except (ValueError, RecursionError) as error:
            raise BadTrace(f"{path.name}, line {line_number}: {error}") from None
        latest = request.timestamp - start
        yield request._replace(timestamp=latest, hash_ids=[numbers[block] for block in request.hash_ids])


def write(path: Path, requests: Iterable[Request]) -> None:
    with OPENERS.get(path.suffix, open)(path, "wt") as stream:
        stream.writelines(f"{json.dumps(request._asdict())}\n" for request in requests)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as stream:
            lines = iter(lambda: stream.readline(MOST_LINE_CHARACTERS), "")
            yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise BadTrace(f"{path.name} cannot be read: {error}") from None


def _parse(line: str) -> Request:
    try:
        fields = json.loads(line)
    except json.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict) or not fields.keys() >= set(Request._fields):
        raise ValueError(f"expected one JSON object of under 1 MiB with {', '.join(Request._fields)}")
    timestamp, input_length, output_length, blocks = (fields[name] for name in Request._fields)
    if type(timestamp) not in (int, float) or not 0 <= timestamp < math.inf:
        raise ValueError("timestamp must be a number of milliseconds")
    if not all(type(length) is int and 0 <= length <= LARGEST_NUMBER for length in (input_length, output_length)):
        raise ValueError("input_length and output_length must be whole numbers of tokens")
    if not isinstance(blocks, list) or not all(type(block) is int for block in blocks):
        raise ValueError("hash_ids must be a list of whole numbers")
    if len(blocks) != math.ceil(input_length / BLOCK_TOKENS):
        raise ValueError(f"{input_length} tokens are not {len(blocks)} blocks of {BLOCK_TOKENS}")
    return Request(round(timestamp), input_length, output_length, blocks)
