"""A record is a document with a model. Its commit's parents keep alive every commit that it names."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import ValidationError

from git_agentscm.git.repository import Repository
from git_agentscm.store import documents
from git_agentscm.store.model import Model, first_problem


class Record(Model):
    format: Literal[1] = 1
    newest_format: ClassVar[int] = 1

    def stored(self, *, sparse: bool) -> dict[str, Any]:
        """`sparse` leaves out what is None."""
        return self.model_dump(exclude_none=sparse)


RecordT = TypeVar("RecordT", bound=Record)


def write(repo: Repository, file: str, record: Record, parents: Iterable[str | None], message: str) -> str:
    data = record.stored(sparse=file.endswith(".toml"))
    return documents.write(repo, file, data, parents, message)


def read(repo: Repository, commit: str, file: str, model: type[RecordT], where: str) -> RecordT:
    """The validated record in `commit`, which errors call `where`. It may have come from anyone."""
    try:
        return model.model_validate(
            documents.read(repo, commit, file, where, model.newest_format) | {"format": 1}
        )
    except ValidationError as error:
        raise documents.damaged(where, "{}: {}: {}".format(file, *first_problem(error))) from None
