from typing import Annotated

from git_agentscm.core.command import Cli
from git_agentscm.store.model import Word

CandidateId = Annotated[Word | None, Cli(("--candidate",), "ID")]
