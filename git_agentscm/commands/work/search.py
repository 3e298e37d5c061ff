"""Find work by text."""

import re

from git_agentscm.changes.work.state import Work
from git_agentscm.commands._work import readings
from git_agentscm.commands._work.readings import WorkPage, WorkPaging
from git_agentscm.core import paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import Route, argument


class WorkSearchArguments(WorkPaging):
    q: str = argument(..., "TEXT", "In any letter case.")


def run(ctx: Context, args: WorkSearchArguments) -> WorkPage:
    """Looks in the title, intent, decisions, branch, lead, owner, id, scope and source issue, of finished
    work too. `123` and `#123` also find that issue.
    """
    wanted = paging.search_text(args.q)

    def matches(work: Work) -> bool:
        issue = work.text("source_issue") or ""
        texts = [work.id, work.lead, work.start.owner, issue, *work.texts("scope")]
        texts += [work.text("title"), work.text("intent"), work.text("branch")]
        texts += [event.decision for event in work.applied]
        numbered = re.fullmatch(r"#\d+", wanted) and re.split("[#/]", issue)[-1] == wanted[1:]
        return bool(numbered) or any(wanted in text.casefold() for text in texts if text)

    return readings.page_of(readings.load(ctx), args, matches)


ROUTES = [Route("/v1/hub/standup/work", "q limit cursor", {"q": ""})]
