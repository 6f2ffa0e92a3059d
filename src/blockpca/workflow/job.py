"""What every job does around its stage: log, publish whole files, and fail in plain words."""

import contextlib
import inspect
import logging
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from blockpca.support.checksums import checksum, checksum_file
from blockpca.support.progress import SignsOfLife
from blockpca.workflow import failures
from blockpca.workflow.folder import CONTENTS, partial, remove
from blockpca.workflow.fork_client import hand_over
from blockpca.workflow.locks import join_run
from blockpca.workflow.outputs import WORK_FILES
from blockpca.workflow.process import exit_at_once, start_lean


@contextlib.contextmanager
def job(snakemake: Any, doing: str = "") -> Iterator[None]:
    """Wraps the body of a script, and ends the process. The first shard says what it is `doing`.

    In the body, `snakemake.output` names partial files, which get their own names if it succeeds.
    """
    hand_over(sys.argv[0])
    start_lean()
    log, group = Path(snakemake.log[0]), Path(snakemake.wildcards.get("group", ""))
    folder = log.parents[1 + len(group.parts)]
    step = log.stem + (f" of {group}" if group.parts else "")
    note = folder / failures.NOTES / group / log.stem
    outputs = {name: Path(path) for name, path in snakemake.output.items()}
    snakemake.output = SimpleNamespace(**{name: str(partial(outputs[name])) for name in outputs})
    try:
        join_run(folder)
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(failures.killed(step), "utf-8")
        remove(filter(Path.exists, map(partial, outputs.values())))
        logger = logging.getLogger("blockpca")
        logger.setLevel(logging.DEBUG)
        logger.handlers = [logging.StreamHandler(), logging.FileHandler(log, "w")]
        logger.handlers[0].setLevel(logging.INFO)
        if group.parts:
            logger.handlers[0].setFormatter(logging.Formatter(f"{group}: %(message)s"))
        logger.propagate = False
        if doing and snakemake.wildcards.get("shard", "0") == "0":
            logger.info(doing)
        SignsOfLife(doing or log.stem).start()
        yield
        _publish(snakemake.params.stage, outputs)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        logger.debug("Memory: %s MB at the peak, %s MB asked", peak, snakemake.resources.mem_mb)
        note.unlink()
    except (Exception, KeyboardInterrupt) as error:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        message = failures.explained(error, step, folder)
        try:
            remove(outputs.values())
            note.write_text(message, "utf-8")
            log.write_text(f"{message}\n", "utf-8")
        except OSError:
            # On a full disk, standard error is all that is left.
            print(message, file=sys.stderr)
        sys.exit(1)
    exit_at_once()


def _publish(stage: str, outputs: dict[str, Path]) -> None:
    for name, path in outputs.items():
        if name in WORK_FILES.get(stage, {}):
            checksum_file(path).write_bytes(checksum(partial(path)))
        elif partial(path).is_dir():
            names = sorted(file.name for file in partial(path).iterdir())
            (partial(path) / CONTENTS).write_text("\n".join(names))
    for path in outputs.values():
        partial(path).replace(path)


def arguments(run: Callable[..., None], snakemake: Any) -> dict[str, Any]:
    """What a stage's `run` asks for, by the names of its parameters.

    It may name the rule's inputs, outputs and params, `threads`, `shard`, `group` (its folder's
    name), `outputs` for all paths to write, `settings` for all that the rule lists, or one of
    those by its last word (`r2`).
    """
    params, written = snakemake.params, vars(snakemake.output)
    offered = {}
    for key in params.listed:
        group, _, name = key.partition(".")
        offered[name or group] = params.settings[group][name] if name else params.settings[group]
    offered |= dict(params.items()) | dict(snakemake.input.items()) | written
    offered |= {
        "outputs": {name: Path(path) for name, path in written.items()},
        "shard": int(snakemake.wildcards.get("shard", 0)),
        "group": Path(snakemake.wildcards.get("group", "")).name,
        "threads": snakemake.threads,
    }
    return {name: offered[name] for name in inspect.signature(run).parameters}
