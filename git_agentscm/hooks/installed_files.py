"""Changes to the user's files, decided in full before the first is made."""

import os
from importlib import resources
from pathlib import Path
from typing import NamedTuple


def template(name: str) -> bytes:
    return (resources.files(__package__) / "files" / name).read_bytes()


class HookEdit(NamedTuple):
    """`file` is first moved to `keep_as`, if given. It then becomes `content` or `restore`, or is removed."""

    file: Path
    content: bytes | None = None
    mode: int = 0o644
    keep_as: Path | None = None
    restore: Path | None = None

    @staticmethod
    def of_text(file: Path, text: str) -> "HookEdit":
        """The file keeps its mode."""
        mode = file.stat().st_mode if file.exists() else 0o644
        return HookEdit(file, text.encode(errors="backslashreplace"), mode)

    def apply(self) -> None:
        draft = self.restore
        if self.content is not None:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            draft = self.file.with_name(f"{self.file.name}.{os.getpid()}.tmp")
            draft.write_bytes(self.content)
            draft.chmod(self.mode)
        if self.keep_as:
            self.file.replace(self.keep_as)
        if draft:
            draft.replace(self.file)
        else:
            self.file.unlink(missing_ok=True)
