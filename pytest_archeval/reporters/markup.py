"""What the pages share: their templates, their addresses, and the safe ways to put text and data into them."""

import base64
import hashlib
import json
import re
from collections.abc import Container
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup, escape

from .meanings import MEANINGS
from .text import clip, one_line, plain

_TEMPLATES = Path(__file__).with_name("templates")
_TRIAL_ID = re.compile(r"(?<![\w.-])[\w.-]+-L[123]-r\d+")
_DIFF_TAGS = {"+": "ins", "-": "del"}


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def address(view: str, value: str = "", **filters: str) -> str:
    """Within the page, as `page.js` reads it: `#trial=ID`, `#compare=ID`, or `#trials=&agent=mine`."""
    return "#" + urlencode({view: value, **filters})


def with_links(text: str, trials: Container[str]) -> Markup:
    """The id of each trial becomes a link to it. An id holds no character that has to be escaped."""

    def link(found: re.Match[str]) -> str:
        return f'<a href="{address("trial", found[0])}">{found[0]}</a>' if found[0] in trials else found[0]

    return Markup(_TRIAL_ID.sub(link, escape(text)))


def as_data(value: object) -> Markup:
    """JSON for a `<script>` element, which only these two sequences could end or upset."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return Markup(text.replace("</", "<\\/").replace("<!--", "\\u003c!--"))


def _coloured(diff: str) -> Markup:
    lines = str(escape(diff)).split("\n")
    tags = (None if line.startswith(("+++ ", "--- ")) else _DIFF_TAGS.get(line[:1]) for line in lines)
    return Markup("\n".join(f"<{tag}>{line}</{tag}>" if tag else line for tag, line in zip(tags, lines, strict=True)))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    style, script = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    environment.filters.update(line=one_line, plain=plain, clip=clip)
    environment.filters.update(coloured=_coloured, with_links=with_links, as_data=as_data)
    environment.globals.update(
        address=address,
        meanings=MEANINGS,
        style=Markup(style),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return environment
