"""What is written without starting git is what git would write."""

import os
import random

import pytest

from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository


@pytest.fixture(params=["--object-format=sha1", "--object-format=sha256", "--shared=0660"])
def twins(team, request):
    """Two empty repositories of one kind: one for us to write to, and one for git."""
    places = team.path.parent / "ours", team.path.parent / "gits"
    for place in places:
        team.git("init", "--bare", request.param, str(place))
    return places


def test_objects_are_stored_as_hash_object_stores_them(team, twins):
    dice, (ours, gits) = random.Random(31), twins
    with Repository(ours) as repo:
        for content in (dice.randbytes(size) for size in (0, 1, 100, 100_000)):
            oid = team.git("-C", str(gits), "hash-object", "-w", "--stdin", stdin=content)
            assert repo.objects.write("blob", content) == oid
            assert repo.objects.read(oid) == content
        os.utime(file := ours / "objects" / oid[:2] / oid[2:], (0, 0))
        repo.objects.write("blob", content)
        assert file.stat().st_mtime, "gc would take it"
    team.git("-C", str(ours), "fsck", "--strict")
    modes = [{f.name: f.stat().st_mode for f in (place / "objects").rglob("*")} for place in (ours, gits)]
    assert modes[0] == modes[1]


def test_a_pack_gets_the_name_and_index_that_index_pack_gives_it(team, twins):
    dice, (ours, gits) = random.Random(31), twins
    with Repository(ours) as repo:
        entry = b"100644 %06d\0" + bytes.fromhex(repo.objects.write("blob", b"")).replace(b"%", b"%%")
        made = (b"".join(entry % n for n in range(size)) for size in dice.sample(range(3000), 60))
        contents = {repo.objects.name_of("tree", content): content for content in made}
        repo.objects.write_many("tree", contents)
        assert repo.objects.read_many(list(contents)) == list(contents.values())
    (pack,) = ours.glob("objects/pack/*.pack")
    team.git("-C", str(gits), "index-pack", "--stdin", stdin=pack.read_bytes())
    for name in (pack.name, pack.with_suffix(".idx").name):
        one, other = (place / "objects/pack" / name for place in (ours, gits))
        assert (one.read_bytes(), one.stat().st_mode) == (other.read_bytes(), other.stat().st_mode)


def test_a_damaged_object_keeps_no_other_from_being_read(team):
    with Repository(team.path) as repo:
        oid = repo.objects.write("blob", random.Random(31).randbytes(1000))
        (file := repo.common_dir / "objects" / oid[:2] / oid[2:]).chmod(0o644)
        os.truncate(file, 500)
        with pytest.raises(Error, match="cat-file"):
            repo.objects.read(oid)
        assert repo.resolve("main") == team.rev("main")


def test_an_object_gets_its_name_in_the_other_hash(team):
    team.git("init", "--bare", "--object-format=sha256", str(place := team.path.parent / "both"))
    team.git("-C", str(place), "config", "extensions.compatObjectFormat", "sha1")
    if not team.git("-C", str(place), "rev-parse", "--git-dir", check=False):
        pytest.skip("this git keeps only one hash")
    with Repository(place) as repo:
        oid = repo.objects.write("blob", b"text")
    other = team.git("-C", str(place), "rev-parse", "--output-object-format=sha1", oid)
    assert other == team.git("hash-object", "--stdin", stdin=b"text")


def test_the_committer_is_the_one_that_git_names(team):
    dice = random.Random(31)
    texts = [
        "Ann Lee",
        "a@b.c",
        "Zo\u00eb",
        "Ann Jr.",
        " a b ",
        "a<b>c",
        "a\nb",
        "'ab'",
        "a,\tb",
        "",
        "a",
        "\udce9a",
    ]
    dates = ["1700000000 +0530", "@1700000000 -0800", "1700000000 -0000", "2020-01-02T03:04:05Z", "soon"]
    for _ in range(80):
        env = dict(os.environ, GIT_COMMITTER_DATE=dice.choice(dates[:2] * 3 + dates), GIT_CONFIG_COUNT="2")
        for number, part in enumerate(("name", "email")):
            env[f"GIT_CONFIG_KEY_{number}"] = f"{dice.choice(['user', 'committer', 'author'])}.{part}"
            env[f"GIT_CONFIG_VALUE_{number}"] = dice.choice(texts[:3] * 3 + texts)
            if dice.random() < 0.3:
                env[f"GIT_COMMITTER_{part.upper()}"] = dice.choice(texts)
        with Repository(team.path, env=env) as repo:
            assert repo.committer == (repo.attempt("var", "GIT_COMMITTER_IDENT").stdout[:-1] or None)
