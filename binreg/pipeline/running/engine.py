"""Running the Snakefile in this process."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from binreg import bundled, project
from binreg.cores import available_cores
from binreg.errors import UserError, suggest
from binreg.pipeline.files import write_atomically
from binreg.pipeline.request import Request, refuse_config_keys

_JOBS_WEIGHED = 128  # at a time, since Snakemake's scheduler otherwise takes time quadratic in the number of models


def import_snakemake() -> None:
    """Import it without letting it load any code from the project's folder."""
    if "snakemake" not in sys.modules:
        # It adds a folder of the project to the path, where a stranger's Python files would pass for plugins.
        path = list(sys.path)
        sys.path_importer_cache[".snakemake/pip-deployments"] = None
        import_module("snakemake")
        sys.path[:] = path
        import_module("snakemake.api")


def find_profile(name: str) -> str:
    """The project's profile of this name, or else binreg's, or else one that Snakemake finds by itself."""
    homes = (project.CONFIG.parent, bundled.CONFIG)
    for home in homes:
        if (home / name).is_dir():
            return str(home / name)
    import_snakemake()
    from snakemake.cli import get_profile_dir

    if name != "none" and get_profile_dir(name) is None:
        known = [path.parent.name for home in homes for path in home.glob("*/config.yaml")]
        raise UserError(f"There is no profile `{name}`.", suggest(name, known, "profiles"))
    return name


def run_snakemake(request: Request, cores: int | None, words: Sequence[str], *, verbose: bool) -> bool:
    """True if every job succeeded. `words` are further arguments of the `snakemake` command."""
    import_snakemake()
    stored = request.scratch / "request.json"
    write_atomically(stored, request.to_json())
    with _process_settings():
        if words:
            return _run_command(stored.relative_to(request.root), cores, words)
        return _run_locally(stored, cores or available_cores(), verbose)


@contextmanager
def _process_settings() -> Iterator[None]:
    """Set what Snakemake needs, and afterwards leave the process, which may be a user's program, as it was."""
    before = {name: os.environ.get(name) for name in ("PYTHONSAFEPATH", "LNAME")}
    on_sigterm = signal.getsignal(signal.SIGTERM)
    os.environ["PYTHONSAFEPATH"] = "1"  # a job on a cluster is `python -m snakemake`, in a folder of anyone's files
    os.environ.setdefault("LNAME", "binreg")  # a container's account may have no name for the log's header
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
        if on_sigterm is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


def _run_locally(stored: Path, cores: int, verbose: bool) -> bool:
    """The settings of profiles/default through the API, which starts a third sooner than the command does."""
    from snakemake.api import SnakemakeApi
    from snakemake.scheduling.greedy import SchedulerSettings
    from snakemake.settings import enums, types

    output = types.OutputSettings(quiet=None if verbose else {enums.Quietness.RULES, enums.Quietness.PROGRESS})
    output.enable_file_logging = False
    # A service's account may have no home to keep a cache in.
    uncached = types.StorageSettings(shared_fs_usage=types.SharedFSUsage.all() - {types.SharedFSUsage.SOURCE_CACHE})
    with SnakemakeApi(output) as api:
        try:
            workflow = api.workflow(
                types.ResourceSettings(cores=cores),
                types.ConfigSettings(config={"request": stored.name}),
                storage_settings=uncached,
                snakefile=bundled.SNAKEFILE,
                workdir=stored.parent,  # so that Snakemake's own files lie inside the build state, fresh each time
            )
            workflow.dag(types.DAGSettings(rerun_triggers=frozenset(), max_inventory_wait_time=0)).execute_workflow(
                execution_settings=types.ExecutionSettings(
                    use_threads=True, keep_going=True, lock=False, ignore_incomplete=True, keep_metadata=False
                ),
                scheduling_settings=types.SchedulingSettings(scheduler="greedy", subsample=_JOBS_WEIGHED),
                scheduler_settings=SchedulerSettings(),
            )
        except OSError:  # a full disk needs no traceback
            raise
        except Exception as error:
            api.print_exception(error)
            return False
    return True


def _run_command(stored: Path, cores: int | None, words: Sequence[str]) -> bool:
    """In the project's folder, where the paths among the user's arguments lead."""
    from snakemake.cli import args_to_api, parse_args

    ours = ["--snakefile", str(bundled.SNAKEFILE), "--workflow-profile", str(bundled.ROOT / "profiles" / "default")]
    try:
        parser, arguments = parse_args([*ours, *(["--cores", str(cores)] if cores else []), *words])
    except SystemExit as stop:
        return not stop.code
    refuse_config_keys([setting.partition("=")[0] for setting in arguments.config or ()])
    arguments.config = [*(arguments.config or ()), f"request={stored.as_posix()}"]
    if arguments.executor in (None, "local"):
        arguments.cores = arguments.cores or arguments.jobs or available_cores()
        arguments.jobs = arguments.max_jobs_per_timespan = None  # the limit's timers would delay the exit
    return bool(args_to_api(arguments, parser))
