"""Building HTML in which every plain string is text."""

import html
from collections.abc import Iterable, Sequence

from git_agentscm.git.text import escaped


class Html(str):
    """Markup that this module has made."""


def _escaped(part: str) -> str:
    return part if isinstance(part, Html) else html.escape(escaped(part))


def joined(parts: Iterable[str]) -> Html:
    return Html("".join(map(_escaped, parts)))


def tag(name: str, *children: str, **attributes: str) -> Html:
    """`style` is the class."""
    shown = {"class" if key == "style" else key: value for key, value in attributes.items() if value}
    opening = "".join(f' {key}="{html.escape(escaped(value))}"' for key, value in shown.items())
    return Html(f"<{name}{opening}>{joined(children)}</{name}>")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    head = tag("thead", tag("tr", *(tag("th", heading, scope="col") for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), style="scrolls")
