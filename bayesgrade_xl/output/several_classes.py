"""The output of a workbook's classes: a folder for each, and beside them the workbook, once."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bayesgrade_xl.output.class_folders import (
    ClassFolder,
    claim_on,
    default_folders,
    runs_in,
    tidy_after,
)
from bayesgrade_xl.output.file_names import file_stems
from bayesgrade_xl.output.folder import REPORTS, Delivery, folders_within, write_folders
from bayesgrade_xl.output.outbox import PREVIEW
from bayesgrade_xl.output.runs import Run, same_file, stored
from bayesgrade_xl.output.same_class import Verdict
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.progress import Notify

Files = Iterable[tuple[str, bytes]]


class ClassFolders:
    """Where each class's output belongs. `runs` are by the classes' names."""

    def __init__(self, runs: Mapping[str, Run], policy: Policy, given: str | Path | None) -> None:
        self._runs, self._policy = runs, policy
        first = next(iter(runs.values()))
        candidates = [Path(given)] if given else default_folders(first._replace(sheet=None))
        tops = (self._as_top(path, bool(given)) for path in candidates)
        self.top = next(x for x in tops if given or not x.runs[Verdict.OTHER])
        # A sheet may be called anything, even what one of our own files is.
        ours = [REPORTS.rstrip("/"), PREVIEW, (first.gradebook or Path()).name]
        paths = (self.top.path / stem for stem in file_stems([*runs, *ours]))
        self.of_class = {
            name: ClassFolder(path, runs_in(path, run, policy), was_given=True)
            for (name, run), path in zip(runs.items(), paths, strict=False)
        }

    def last_of(self, name: str) -> ClassFolder:
        """Return the outer folder, as one class sees it: every run leaves its record there."""
        return self.top._replace(runs=runs_in(self.top.path, self._runs[name], self._policy))

    def _as_top(self, path: Path, was_given: bool) -> ClassFolder:
        """An earlier run there is ours if it is of any of the classes, or of this workbook."""
        found = [(run, runs_in(path, run, self._policy)) for run in self._runs.values()]
        runs: dict[Verdict, list[Run]] = {verdict: [] for verdict in Verdict}
        same = {(x.label, x.term) for _, by_verdict in found for x in by_verdict[Verdict.SAME]}
        run, by_verdict = found[0]
        for each in (each for group in by_verdict.values() for each in group):
            # One class's reports are not replaced by a run that leaves that class out.
            is_only_copy = same_file(each, run) and len(each.files) == 1
            is_ours = is_only_copy or (each.label, each.term) in same
            runs[Verdict.SAME if is_ours else Verdict.OTHER].append(each)
        return ClassFolder(path, runs, was_given)

    def write(
        self,
        copy: Files,
        reports: Mapping[str, Files],
        inputs: Sequence[Path],
        with_reports: bool,
        notify: Notify | None,
    ) -> None:
        """Write the workbook's copy and every class's reports, or else nothing."""
        top, runs = self.top, self._runs
        # The copy is every class's, so whichever is graded next finds its last run here.
        claim = claim_on(top, next(iter(runs.values())))
        claim = claim._replace(runs=[stored(run, top.path) for run in runs.values()])
        deliveries = [Delivery(top.path, copy, with_reports=False, claim=claim)]
        for name, own in self.of_class.items():
            if with_reports or own.runs[Verdict.SAME]:
                claim = claim_on(own, runs[name])
                deliveries.append(Delivery(own.path, reports[name], with_reports, claim))
        for each, others in zip(deliveries, write_folders(deliveries, inputs, notify), strict=True):
            tidy_after(each, others, notify)
        current = {each.path.name.casefold() for each in self.of_class.values()} | {PREVIEW}
        for folder in folders_within(top.path):
            if notify and folder.name.casefold() not in current:
                notify(f"{folder} is from an earlier run, and was not brought up to date.")
