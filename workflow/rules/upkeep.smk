# What happens around the jobs. This leans on Snakemake's internals, so its version is bounded.

from functools import cache

from blockpca.workflow import ROOT, failures, folder, fork_server, locks
from blockpca.workflow.outputs import WORK_FILES


class YieldingTarget(str):
    """Snakemake makes a new rule the default target while the present one counts as false."""

    def __bool__(self):
        return False


def offer_default_target(target):
    """A host workflow's own first rule wins, whether it stands before or after this module."""
    if not workflow.default_target and workflow.is_rule(target.name):
        workflow.default_target = YieldingTarget(target.name)


def remake_what_is_not_whole():
    """Force each job whose outputs are missing, damaged, or not in Snakemake's records.

    Snakemake alone would keep the results made from them, whatever settings have changed. The check
    is an input function, since those are called for each job before Snakemake judges it.
    """

    @cache
    def check(maker, **wildcards):
        outputs, stage = maker.expand_output(wildcards)[0], maker.params.stage
        whole = changes.are_whole(stage, dict(outputs.items()))
        if not all([*map(is_recorded, outputs), whole]):
            workflow.dag.forcefiles.update(outputs)
        return []

    def checker(maker):
        return lambda wildcards: check(maker, **wildcards) if workflow.is_main_process else []

    for maker in workflow.modifier.rules:
        if maker.output:
            maker.set_input(checker(maker))


def is_recorded(output):
    try:
        return workflow.persistence.metadata(output) is not None
    except ValueError:
        # Snakemake would stop at a record that is not text.
        workflow.persistence.cleanup_metadata(output)
        return False


def outputs_by(jobs):
    return {Path(path) for job in jobs for path in job.output}


def results_by(*stages):
    return {results_folder() / name for stage in stages for name in RESULTS[stage]}


@cache
def outdated_results():
    due = {job for job in workflow.dag.needrun_jobs() if job.output}
    stages = {job.rule.params.stage for job in due}
    remade, current = outputs_by(due), outputs_by(set(workflow.dag.jobs) - due)
    # No other result rests on the dosage table, and it rests on the conversion alone.
    if "convert_chunk" not in stages:
        current |= results_by("write_dosages")
        remade -= outputs_by(job for job in due if job.rule is rules.write_dosages.rule)
    # New settings void the results that they no longer ask for.
    if "write_provenance" in stages:
        remade |= results_by(*RESULTS) - results_by(*LAST_STAGES) - current
        remade |= set(folder.results_of_groups(results_folder())) - current
    return folder.outdated(results_folder(), remade, current)


def start_run():
    try:
        folder.check_folder(results_folder(), [path for _, path in settings.input_files(SETTINGS)])
        locks.claim(results_folder().resolve())
    except InputError as error:
        raise WorkflowError(str(error)) from None
    if workflow.local_exec and not workflow.deployment_settings.deployment_method:
        fork_server.start()
        # The prefix would stand before a host workflow's commands too.
        if Path(workflow.main_snakefile).resolve() == (ROOT / "Snakefile").resolve():
            shell.prefix(fork_server.shell_prefix().replace("{", "{{").replace("}", "}}"))
    folder.remove(outdated_results())
    coming = outputs_by(workflow.dag.needrun_jobs())
    if coming & results_by("write_dosages"):
        coming |= results_by("publish_conversion")
    folder.take_over(results_folder(), coming)
    if "write_overview" in LAST_STAGES and not workflow.scheduler.keepgoing:
        workflow.scheduler.keepgoing = OnlyGroupsHaveFailed()


class OnlyGroupsHaveFailed:
    """True while that is so. The other groups then go on, as with --keep-going."""

    def __bool__(self):
        return all(group_of(job) for job in workflow.scheduler.failed)


def group_of(job):
    return job.wildcards_dict.get("group", "")


def failed_groups():
    """Their folders, if they and the overview are all that is left undone."""
    failed = {group_of(job) for job in workflow.scheduler.failed}
    left = [job for job in workflow.dag.needrun_jobs() if job.output]
    undone = {group_of(job) for job in left if job.rule.params.stage != "write_overview"}
    return sorted(failed) if undone == failed and "" not in failed else []


def close_without(groups):
    """Keep the other groups' results, and write the overview that Snakemake has given up on."""
    from blockpca.stages import write_overview

    home, work = results_folder(), WORK_FILES["split_groups"]
    folder.remove(home / group / name for group in groups for name in folder.NAMES)
    causes = {Path(group).name: failures.last(home, group) for group in groups}
    names = group_names(home / work["folders"])
    failures.note_failed_groups(home, causes, len(names))
    outputs = {name: home / name for name in RESULTS["write_overview"]}
    write_overview.run(
        cohort=home / WORK_FILES["select_data"]["cohort"],
        groups=home / work["groups"],
        summaries=[home / GROUPS / name / "summary.json" for name in names],
        enabled=SETTINGS["report"]["enabled"],
        failures=causes,
        outputs={name: folder.partial(path) for name, path in outputs.items()},
    )
    for path in outputs.values():
        folder.partial(path).replace(path)


def close_run(failed):
    fork_server.stop()
    if failed and (groups := failed_groups()):
        close_without(groups)
    elif failed:
        folder.remove(outdated_results())
    elif is_target(rules.all):
        listed = results_folder() / WORK_FILES["split_groups"]["folders"]
        present = group_names(listed) if "write_overview" in LAST_STAGES else []
        folder.remove_former_groups(results_folder(), present)
    # The launcher prints the closing words itself.
    if "BLOCKPCA_LAUNCHED" not in os.environ:
        converted = is_target(rules.convert)
        summary = folder.closing_words(results_folder(), converted=converted)
        print(failures.last(results_folder()) if failed else summary, file=sys.stderr)
