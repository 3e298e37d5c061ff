from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.propose import BranchProposed
from git_agentscm.review.authority import title

_VERBS = {"review.create": "Proposed", "review.resubmit": "Proposed again", "draft.update": "Updated"}


def propose(out: Terminal, result: BranchProposed) -> lists.Hints:
    review, branch = result.review, str(result.draft.branch)
    if not review:
        steps = ", ".join(step.replace(".", " ") for step in result.steps)
        out.line("For ", ("bold", branch), f", it would run {steps or 'nothing'}.")
        return []
    verb = next((said for step, said in _VERBS.items() if step in result.steps), "Nothing is new in")
    out.line(f"{verb} ", ("bold", branch), f" for {title(review.authority)}: {review.title}")
    lists.text(out, "review", f"{review.review_id}, by {review.author}")
    lists.text(out, "rebased", f"onto {title(review.authority)}" if "draft.rebase" in result.steps else "")
    lists.text(out, "shared", f"with {result.shared_with}" if result.shared_with else "not yet")
    if (talks := result.conversations) and talks.sent:
        lists.text(out, "also sent", f"{count(len(talks.sent), 'conversation')}, to {talks.remote}")
    if result.conflicts:
        return []
    return [
        (command_line("review", "diff", branch), "for a reviewer to read it"),
        (command_line("accept", branch), "and then to approve and land it"),
    ]
