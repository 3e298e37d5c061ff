"""Download a model, to find documents by meaning too."""

import logging
from pathlib import Path
from typing import Annotated

from pydantic import Field

from git_agentscm.core.command import Acting, Cli, Context, Effects, PlanOnly, ResultOnly, Write
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, count, missing_extra, not_found
from git_agentscm.memory import view
from git_agentscm.memory.ranking import SETTING
from git_agentscm.store.model import Model, Word

MODEL = "Xenova/all-MiniLM-L6-v2"


class MemoryIndexArguments(Acting):
    model: Annotated[Word | None, Cli(metavar="NAME|DIR")] = Field(
        None,
        description="A folder, or a model on Hugging Face, with tokenizer.json and onnx/model.onnx. Default: "
        f"the one in use, or {MODEL}.",
    )


class MemoryIndexed(Model):
    model: str
    folder: ResultOnly[str] = ""
    documents: ResultOnly[int] = 0
    sections: ResultOnly[int] = 0
    downloads: PlanOnly[bool] = False


def run(ctx: Context, args: MemoryIndexArguments) -> Write[MemoryIndexed]:
    """Downloads a small embedding model, of 90 MB, and runs it here on every document. From then on `memory
    search` and `activate` also find by meaning, and embed what is new. No text leaves this machine.

    It needs the extra `semantic`. `git config --unset agentscm.memoryModel` goes back to words alone.
    """
    repo, in_use = ctx.repo, ctx.repo.settings.get(SETTING.lower())
    model = args.model or (in_use if in_use and Path(in_use).is_dir() else MODEL)
    is_here = (repo.start / model).is_dir()

    def apply() -> MemoryIndexed:
        try:
            from git_agentscm.memory import embeddings

            folder = (repo.start / model).resolve() if is_here else _download(ctx, model, embeddings.FILES)
        except ModuleNotFoundError:
            raise missing_extra("semantic") from None
        seen = view.read(ctx)
        vectors = embeddings.of_view(ctx, embeddings.embedder(folder), seen)
        repo.configure(SETTING, str(folder))
        parts = sum(len(vectors[each.blob]) for each in seen.used.values())
        return MemoryIndexed(model=model, folder=str(folder), documents=len(seen.used), sections=parts)

    return Write(
        lambda: (MemoryIndexed(model=model, downloads=not is_here), Effects(writes=[f"config {SETTING}"])),
        apply,
    )


def _download(ctx: Context, model: str, files: tuple[str, ...]) -> Path:
    """Into Hugging Face's own cache, which all clones share."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    ctx.progress(f"Downloading {model}", 0, 1)
    try:
        first = Path(hf_hub_download(model, files[0]))
        for name in files[1:]:
            hf_hub_download(model, name, revision=first.parent.name)
    except Exception as error:  # The errors of the hub, of httpx and of Xet have no narrower one in common.
        causes = [*str(error).strip().splitlines()[:3], "--model takes a folder too"]
        raise not_found(f"{model} is not a folder, and could not be downloaded", causes=causes) from None
    return first.parent


def show(out: Terminal, result: MemoryIndexed) -> Hints:
    if out.planning:
        out.line(
            f"Would {'download' if result.downloads else 'use'} {result.model}, and embed every document."
        )
        return []
    out.line(f"Embedded {count(result.sections, 'section')} of {count(result.documents, 'document')}.")
    out.text("model", result.folder)
    return [(command_line("memory", "activate", "TEXT"), "now also finds by meaning")]
