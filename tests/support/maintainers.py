"""Two maintainers of one series."""


def colleague_of(repo):
    repo.ok("publish")
    colleague = repo.origin.clone("colleague")
    colleague.ok("init")
    return colleague


def refresh(repo, file, changes):
    repo.stage(file, changes)
    repo.ok("patch", "refresh", f"patch-{file}")


def converge(me, colleague):
    me.ok("publish")
    colleague.ok("sync")
    assert (colleague.rev("HEAD"), colleague.patches()) == (me.rev("HEAD"), me.patches())
    assert colleague.ok("sync")["series"]["up_to_date"]
    assert me.ok("check")["ok"]
