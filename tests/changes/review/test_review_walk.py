"""Publishing one document through the API, between two clones and a remote, and each way that it can fail."""

import hashlib

from templates import built_once
from world import numbered

PATH = "operations/deployment-rollback.md"
MEMORY = "refs/agentscm/memory"


def update(text, path=PATH):
    return {"action": "update", "resource": {"scope": "org", "path": path}, "content": {"content": text}}


def propose(repo, *operations):
    return repo.call("draft.create", memory=True, operations=list(operations))["draft"]


def item(draft, **more):
    return {"draft_id": draft["draft_id"], "expected_draft_version": draft["version"], **more}


def submit(repo, *items, head=None):
    return repo.call("review.create", drafts=list(items), expected_commit=head or repo.rev(MEMORY))


@built_once
def published(crew):
    crew.ann.publish_drafts(crew.ann.store(PATH, numbered()), crew.ann.store("other.md", "other\n"))
    crew.sync()
    return crew


def overtaken(crew, changes):
    """Ann's draft changes line 3, and then Bob publishes."""
    draft = propose(crew.ann, update(numbered({3: "ann"})))
    crew.bob.publish_drafts(crew.bob.replace(PATH, numbered(), numbered(changes)))
    crew.bob.ok("sync")
    crew.ann.ok("sync")
    return draft


def test_the_five_steps(published):
    ann, bob, base = published.ann, published.bob, published.ann.rev(MEMORY)
    draft = overtaken(published, {15: "bob"})
    both, head = numbered({3: "ann", 15: "bob"}), published.origin.rev(MEMORY)

    read = ann.call("draft.show", draft_id=draft["draft_id"])["draft"]
    assert (read["status"], read["version"], read["base_commit_id"]) == ("open", 1, base)
    assert read["coordination"] == {"freshness": "behind", "current_commit_id": head}

    before = ann.refs()
    candidate = ann.call("draft.reconcile", **item(draft))
    states = [candidate[f"{name}_state"][0]["content"] for name in ("base", "current", "draft", "proposed")]
    assert states == [numbered(), numbered({15: "bob"}), numbered({3: "ann"}), both]
    assert (candidate["status"], ann.refs()) == ("clean", before)

    review = submit(ann, item(draft, candidate_id=candidate["candidate_id"]))["review"]
    after = ann.call("draft.show", draft_id=draft["draft_id"])
    assert (after["draft"]["status"], after["draft"]["base_commit_id"]) == ("submitted", head)
    assert [each["commit"] for each in after["revisions"]] == [draft["commit"], after["draft"]["commit"]]
    assert ann.rev(MEMORY) == head

    published.sync()
    shown = bob.call("review.show", review_id=review["review_id"])["review"]
    asked = {"review_id": shown["review_id"], "expected_review_version": shown["version"]}
    merged = bob.call("review.merge", **asked, expected_commit=head, push=True)
    assert (merged["review"]["status"], merged["applied_operation_count"]) == ("merged", 1)
    assert published.origin.git("rev-list", "--parents", "-1", MEMORY) == f"{merged['commit_id']} {head}"
    assert published.origin.git("show", f"{MEMORY}:{PATH}") + "\n" == both

    assert ann.document(PATH)["source"] == "draft"
    ann.ok("sync")
    loaded = ann.document(PATH)
    assert (loaded["source"], loaded["content"]) == ("published", both)
    assert loaded["content_hash"] == hashlib.sha256(both.encode()).hexdigest()
    ann.forget_the_unreachable()
    assert ann.git("show", f"{draft['commit']}:{PATH}") + "\n" == numbered({3: "ann"})


def test_the_three_preconditions_are_distinct_and_required(published):
    ann, bob = published.ann, published.bob
    draft, head = propose(ann, update("new\n")), ann.rev(MEMORY)
    stale = submit(ann, item(draft | {"version": 4}))
    assert (stale["code"], stale["details"]["expected_version"], stale["details"]["actual_version"]) == (
        ("version_conflict", 4, 1)
    )
    moved = submit(ann, item(draft), head="ref-none")
    assert (moved["code"], moved["details"]["precondition"]) == ("precondition_failed", "authority_commit")
    assert ann.call("review.create", drafts=[item(draft)])["code"] == "invalid_request"
    assert submit(ann, {"draft_id": draft["draft_id"]})["code"] == "invalid_request"
    assert submit(ann, item(draft), head=f'W/"{head}"')["code"] == "invalid_request"

    key = submit(ann, item(draft))["review"]["review_id"]
    published.sync()
    good = {"review_id": key, "expected_review_version": 1, "expected_commit": head}
    assert bob.call("review.merge", **good | {"expected_review_version": 2})["code"] == "version_conflict"
    assert bob.call("review.merge", **good | {"expected_commit": "a" * 40})["code"] == "precondition_failed"
    assert (
        bob.call("review.merge", **good, expected_hash="a" * 64)["details"]["precondition"] == "content_hash"
    )
    assert bob.call("review.merge", **good | {"review_id": "rev_000000000000"})["code"] == "not_found"
    assert bob.call("draft.discard", **item(draft | {"version": 2}))["code"] == "forbidden"
    assert ann.call("review.approve", review_id=key, expected_review_version=1)["code"] == "forbidden"
    assert ann.call("review.merge", **good)["code"] == "forbidden"
    assert {bob.rev(MEMORY), ann.rev(MEMORY)} == {head}


def test_an_empty_authority_is_ref_none(crew):
    create = {"action": "create", "resource": {"path": "a.md"}, "content": {"content": "a"}}
    draft = propose(crew.ann, create)
    assert (draft["base_commit_id"], draft["coordination"]["current_commit_id"]) == (None, None)
    key = submit(crew.ann, item(draft), head="ref-none")["review"]["review_id"]
    crew.sync()
    crew.bob.call("review.merge", review_id=key, expected_review_version=1, expected_commit="ref-none")
    assert crew.bob.git("show", f"{MEMORY}:a.md") == "a"


def test_a_candidate_is_required_and_goes_stale(published):
    ann, draft = published.ann, overtaken(published, {15: "bob"})
    required = submit(ann, item(draft))
    key = required["details"]["candidate_id"]
    assert (required["code"], required["details"]["status"]) == ("reconciliation_required", "clean")
    override = [{"resource": {"path": PATH}, "exists": True, "content": {"content": "mine"}}]
    assert submit(ann, item(draft, candidate_id=key, resolved_state=override))["code"] == "invalid_request"

    ann.publish_drafts(ann.store("third.md", "3"))
    invalid = submit(ann, item(draft, candidate_id=key))
    assert invalid["code"] == "candidate_invalid"
    again = {"candidate_id": invalid["details"]["candidate_id"], "expected_commit": ann.rev(MEMORY)}
    rebased = ann.call("draft.rebase", **item(draft), **again)["draft"]
    assert (rebased["version"], rebased["coordination"]["freshness"]) == (2, "current")
    assert ann.call("draft.reconcile", **item(rebased))["code"] == "draft_already_current"
    assert submit(ann, item(rebased, candidate_id=key))["code"] == "draft_already_current"


def test_a_conflict_needs_a_resolved_state_and_a_submission_is_all_or_none(published):
    ann, other = published.ann, propose(published.ann, update("changed\n", "other.md"))
    draft = overtaken(published, {3: "bob"})
    found, clean = (ann.call("draft.reconcile", **item(each)) for each in (draft, other))
    assert [(c["kind"], c["path"]) for c in found["conflicts"]] == [("content", PATH)]
    assert found["proposed_state"] is None

    first, before = item(other, candidate_id=clean["candidate_id"]), ann.refs()
    second = item(draft, candidate_id=found["candidate_id"])
    assert submit(ann, first, second)["code"] == "invalid_request"
    assert ann.refs() == before
    state = [{"resource": {"path": PATH}, "exists": True, "content": {"content": "agreed\n"}}]
    key = submit(ann, first, second | {"resolved_state": state})["review"]["review_id"]
    published.sync()
    published.bob.ok("review", "diff")
    assert published.bob.ok("review", "merge", key)["applied_operation_count"] == 2
    assert [published.bob.git("show", f"{MEMORY}:{p}") for p in (PATH, "other.md")] == ["agreed", "changed"]


def test_a_merge_that_loses_the_race_for_the_remote_changes_nothing(published):
    ann, bob = published.ann, published.bob
    key = submit(ann, item(propose(ann, update("ann\n"))))["review"]["review_id"]
    published.sync()
    bob.ok("review", "show", key)
    ann.publish_drafts(ann.store("third.md", "3"))
    ann.ok("sync")
    head = published.origin.rev(MEMORY)
    assert bob.fails("precondition_failed", "review", "merge", key, "--push")["details"]["actual"] == head
    bob.ok("review", "show", key)
    assert bob.fails("reconciliation_required", "review", "merge", key, "--push")["details"]["candidate_id"]
    assert published.origin.rev(MEMORY) == head


def test_a_batch_is_all_or_none_and_its_ids_are_idempotency_keys(published):
    ann = published.ann
    draft = propose(ann, update("one\n"))
    rename = {"action": "rename", "resource": {"path": PATH}, "new_path": "moved.md"}
    batch = [
        item(draft, local_operation_id="op1", operation=update("two\n")),
        item(draft, local_operation_id="op2", operation=rename),
    ]
    before = ann.refs()
    missing = item(draft, local_operation_id="op3", operation=update("x", "absent.md"))
    assert ann.call("draft.batch", operations=[*batch, missing])["code"] == "not_found"
    assert ann.refs() == before

    done = ann.call("draft.batch", operations=batch)
    assert (done["accepted_operations"], done["drafts"][0]["version"]) == (["op1", "op2"], 3)
    assert ann.document("moved.md")["content"] == "two\n"
    published.sync()
    me, before = draft["author"], published.bob.refs()
    again = published.bob.call("draft.batch", operations=batch, identity=me)
    assert (again["replayed_operations"], published.bob.refs()) == (["op1", "op2"], before)
    assert (
        ann.call("draft.batch", operations=[batch[0] | {"operation": rename}])["code"] == "request_id_reused"
    )
    late = item(draft, local_operation_id="op4", operation=update("x", "moved.md"))
    assert ann.call("draft.batch", operations=[late])["code"] == "version_conflict"


def test_the_event_cursor_gives_each_event_once_however_late_it_arrives(crew):
    ann, bob, seen, cursor = crew.ann, crew.bob, [], {}

    def drain():
        while True:
            page = ann.call("draft.events", identity="me", limit=2, **cursor)
            seen.extend(event["draft_id"] for event in page["events"])
            cursor["after_cursor"] = page["next_cursor"]
            if not page["has_more"]:
                return

    early = [bob.store(f"b{n}.md", "b", "--as", "me") for n in range(2)]
    own = [ann.store(f"a{n}.md", "a", "--as", "me") for n in range(5)]
    ann.store("theirs.md", "x", "--as", "another")
    drain()
    assert seen == own
    crew.sync()
    drain()
    drain()
    assert seen == own + early
    assert ann.call("draft.events", after_cursor="7")["code"] == "invalid_request"


def test_lists_page_truthfully_while_they_change(team):
    made = [team.store(f"{n}.md", "x") for n in range(5)]
    first = team.call("draft.list", limit=2)
    team.store("new.md", "x")
    team.ok("draft", "discard", made[3])
    second = team.call("draft.list", limit=3, cursor=first["next_cursor"])
    assert [each["draft_id"] for page in (first, second) for each in page["items"]] == made[::-1]
    assert (first["has_more"], second["has_more"], second["next_cursor"]) == (True, False, None)
    assert team.call("draft.list", limit=201)["code"] == team.call("draft.list", cursor="x")["code"]
