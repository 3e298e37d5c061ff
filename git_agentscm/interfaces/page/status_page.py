"""The result of `report` as one file of HTML, with no script and nothing from elsewhere."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Any

from git_agentscm.interfaces.page import sections
from git_agentscm.interfaces.page.html import Html, tag
from git_agentscm.interfaces.protocol.envelope import Success
from git_agentscm.porcelain.report import Report

_STYLE = (resources.files(__package__) / "style.css").read_text()
_DIGEST = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_DIGEST}'; base-uri 'none'; form-action 'none'"

_PARTS: dict[str, tuple[str, Callable[[Any], Sequence[Html]]]] = {
    "collisions": ("Collisions", sections.collisions),
    "leases": ("Who holds what", sections.leases),
    "work": ("Work in flight", sections.work),
    "series": ("Patch series", sections.series),
    "gates": ("Gates", sections.gates),
    "reviews": ("Open reviews", sections.reviews),
}


def of(response: Success) -> bytes:
    report = response.result
    assert isinstance(report, Report)
    where = f"On {report.branch}" if report.branch else "HEAD is detached"
    header = tag(
        "header",
        tag("h1", report.repository),
        tag(
            "p", f"{where}, as of {report.time}. Names are self-declared unless they are signed.", style="dim"
        ),
        tag("nav", *(tag("a", title, href=f"#{name}") for name, (title, _) in _PARTS.items())),
        *(sections.warning(notice.message) for notice in response.notices),
    )
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}"><style>{_STYLE}</style>'
    )
    body = tag("body", header, tag("main", *(_section(report, name) for name in _PARTS)))
    page = tag(
        "html", tag("head", head, tag("title", f"{report.repository} · git agentscm")), body, lang="en"
    )
    return f"<!doctype html>\n{page}\n".encode()


def _section(report: Report, name: str) -> Html:
    title, shown = _PARTS[name]
    if name in report.unavailable:
        content: Sequence[Html] = [sections.warning(f"This could not be read: {report.unavailable[name]}.")]
    else:
        content = shown(report if name == "gates" else getattr(report, name))
    return tag("section", tag("h2", title), *content, id=name)
