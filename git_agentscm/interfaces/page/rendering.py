"""A page as HTML. Whatever a template prints is text, and without characters that could hide or turn any."""

import base64
import hashlib
import re
from functools import cache
from importlib import resources
from typing import NamedTuple
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from git_agentscm.changes.review.authority import title
from git_agentscm.checks import gates
from git_agentscm.commands import _fates, rebase, status
from git_agentscm.commands._resolve import display
from git_agentscm.core import times
from git_agentscm.core.times import remaining
from git_agentscm.git.errors import command_line, count
from git_agentscm.git.text import escaped
from git_agentscm.interfaces.page import drawings
from git_agentscm.interfaces.page.diffs import PageDiffs
from git_agentscm.interfaces.page.pages import PAGES, Query, missing
from git_agentscm.interfaces.page.readings import Visit
from git_agentscm.interfaces.page.transcript import Transcript

_STYLE = (resources.files(__package__) / "style.css").read_text()
_DIGEST = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_DIGEST}'; base-uri 'none'; form-action 'self'"
_ABSENT = ("not_found", "not_initialized", "patch_not_found", "invalid_request")
# The commands' own wording of a series.
_WORDS = {
    "status": status.show,
    "headline": rebase.show_headline,
    "plan": rebase.show_plan,
    "reasons": _fates.reasons,
    "name": _fates.name_of,
    "excerpt": display.excerpt,
}


class HtmlPage(NamedTuple):
    status: int
    body: bytes


def _address(page: str, query: Query | None = None, **more: object) -> str:
    """Relative, so that it holds behind a proxy too."""
    fields = {name: str(value) for name, value in {**(query or {}), **more}.items() if value}
    return f"./{page}" + (f"?{urlencode(fields, errors='surrogateescape')}" if fields else "")


def _printed(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return "" if value is None else value
    return "\n".join(map(escaped, value.replace("\r\n", "\n").split("\n")))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(str(__package__)),
        autoescape=True,
        auto_reload=False,
        finalize=_printed,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"ago": times.ago, "clock": times.clock, "hour": times.hour, "of": count}
    environment.filters |= {"target": title, "remaining": remaining, "explained": gates.explained}
    environment.globals |= {"address": _address, "draw": drawings, "style": Markup(_STYLE), "policy": POLICY}
    environment.globals |= {"command_line": command_line, "transcript": Transcript, "words": _WORDS}
    return environment


def render(visit: Visit, path: str, query: Query, *, served: bool, outputs: bool = False) -> HtmlPage:
    """One that is not `served` has no links and no reload. Checks' `outputs` may have secrets."""
    page = PAGES.get(path, missing)
    facts = page(visit, query)
    common = {"standing": visit.standing, "served": served, "worktrees": visit.worktrees, "query": query}
    common |= {"path": path[1:], "outputs": outputs, "diffs": PageDiffs()}
    common |= {"read_at": min((part.time for part in visit.parts), default=visit.standing.time)}
    common |= {"is_slow": any(part.is_slow or part.is_overtaken for part in visit.parts)}
    common |= {"is_old": any(part.is_old for part in visit.parts)}
    if page is missing:  # Its path may be of any depth, where relative links would lead astray.
        common |= {"served": False, "home": "../" * (path.count("/") - 1) or "./"}
    text = templates().get_template(f"{page.__name__}.html").render(facts | common)
    # A reload would close a list and empty a field. So a page with either stays, unless it is being watched.
    if query.get("watch"):
        text = text.replace("<details", "<details open")
    if re.search("<input" if query.get("watch") else "<input|<details", text):
        text = re.sub('<meta http-equiv="refresh"[^>]*>', "", text)
    is_absent = page is missing or ("part" in facts and facts["part"].code in _ABSENT)
    return HtmlPage(404 if is_absent else 200, text.encode(errors="backslashreplace"))
