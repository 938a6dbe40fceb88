"""Stops a run that would forget a policy or an adjustment."""

from pathlib import Path
from typing import TYPE_CHECKING

from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.class_folders import folder_for
from bayesgrade_xl.output.forgotten import Declined, refuse_forgetting, refuse_policy_at_hand
from bayesgrade_xl.output.runs import course_run
from bayesgrade_xl.progress import Notify

if TYPE_CHECKING:
    from bayesgrade_xl.growth.results import GrowthResults


def refuse_unnamed_policy(gradebook: Paths, *, study: bool = False) -> None:
    """Stop if a `policy.yaml` lies beside the gradebook or in the current folder.

    Call this before grading with no policy, unless the instructor has said that none is wanted.

    Args:
        gradebook: The files that would be graded with no policy.
        study: They are a growth study's, so a course's policy is no concern of theirs.
    """
    refuse_policy_at_hand(as_paths(gradebook), is_study=study)


def refuse_forgotten_decisions(
    results: "Results | GrowthResults",
    folder: str | Path | None = None,
    *,
    no_policy: bool = False,
    no_adjustments: bool = False,
    for_export: bool = False,
    notify: Notify | None = None,
) -> None:
    """Stop if the results lack a policy or adjustments that the class seems to have.

    The evidence is the class's last run, in `folder`, in the output folders nearby or in an
    upload, and an `adjustments.yaml` beside the policy, beside the gradebook or in the current
    folder.

    Args:
        results: From `grade` or `fit_growth`.
        folder: Where they are to be written; by default, where `write_results` would put them.
        no_policy: Doing without a policy is meant.
        no_adjustments: Doing without the earlier adjustments is meant.
        for_export: They go to an upload or a workbook, so no earlier run is taken for a trial.
        notify: Is told of a run that had more decisions, and is taken for a trial.
    """
    if isinstance(results, Results):
        run, policy = course_run(results), results.plan.policy
    else:
        # Importing this loads scipy, which plain grading does without.
        from bayesgrade_xl.growth.output.folder import study_run

        run, policy = study_run(results.study), results.study.policy
    declined = Declined(no_policy, no_adjustments or run.kind == "study")
    target = folder_for(run, policy, folder)
    refuse_forgetting(target, run, policy, declined, is_export=for_export, notify=notify)
