"""The commands that take a class from its export to its reports."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.asking import ask, is_interactive
from bayesgrade_xl.cli.options import Inputs, require_policy, with_inputs
from bayesgrade_xl.cli.terminal import say, show, typed, warn


@click.command()
@options.output("DIR", "Where to put it.", default="bayesgrade-demo")
@click.pass_context
def demo(context: click.Context, output: Path) -> None:
    """Copy an invented course and its policy, and grade it."""
    gradebook, policy = api.copy_example(output)
    show(f"Copied the example to {gradebook} and {policy}.\n")
    inputs = Inputs((gradebook,), policy, no_adjustments=True)
    context.invoke(grade, **inputs._asdict(), output=output / "grades-bayes")


@click.command()
@options.gradebooks
@options.output(
    "FILE", "Where to write it. An existing file is never replaced.", default="policy.yaml"
)
@click.option("--sheet", metavar="NAME", help="The workbook's sheet that holds the gradebook.")
@click.option(
    "--reading",
    type=options.PATH,
    metavar="FILE",
    help="A policy whose `sheet`, `columns`, `decimal`, `encoding` and `same_item` say how to "
    "read unusual files.",
)
@click.option("--yes", is_flag=True, help="Take every suggestion, and mark it as guessed.")
def init(
    gradebooks: tuple[Path, ...], output: Path, sheet: str | None, reading: Path | None, yes: bool
) -> None:
    """Draft a commented policy from an export.

    It works out the categories, weights and drops that give the file's own totals. On a terminal
    it asks about what the file does not settle; elsewhere it writes TODO for each open value.
    """
    asker = ask if is_interactive() else None
    draft = api.draft_policy(gradebooks, output, sheet=sheet, reading=reading, ask=asker, yes=yes)
    say("\n".join([f"Wrote {output}.", *(f"  {line}" for line in draft.outline), draft.fit]))
    warn(draft.notes)
    if draft.problems:
        say(f"\nTo correct before grading: {api.BayesgradeError(draft.problems)}")
    next_step = typed("growth" if draft.is_study else "grade", *gradebooks, "-p", output)
    first = "read it over, above all what is marked as guessed"
    if draft.questions and not asker:
        say("\nGuessed:" if yes else "\nStill to answer:")
        show("\n".join(f"  {line}" for each in draft.questions for line in each.lines()))
        first = first if yes else "put your answer in place of each TODO"
    show(f"\nNext: {first}, then\n  {next_step}")


@click.command()
@with_inputs
def check(inputs: Inputs) -> None:
    """Show the plan and every problem, and write nothing."""
    results = inputs.graded()
    show(api.describe_plan(results) + "\n")
    comparison = api.reconcile(results)
    if comparison:
        say("\n  ".join([comparison.summary, *map(str, comparison.differences())]) + "\n")
    warn(each for each in results.warnings if not comparison or each not in comparison.notices)
    say(f"No errors. Next:\n  {typed('grade', *inputs.words())}")


@click.command()
@with_inputs
@options.output("DIR", "[default: <gradebook>-bayes, or <gradebook>-<term>-bayes]")
@click.option("--no-reports", is_flag=True, help="Write the copy with its new columns alone.")
@click.option("--xlsx", is_flag=True, help="Add a formatted workbook, if the input is not one.")
@options.templates
@options.as_json
def grade(
    inputs: Inputs,
    output: Path | None,
    no_reports: bool,
    xlsx: bool,
    templates: Path | None,
    as_json: bool,
) -> None:
    """Write Bayesian columns, student reports and a class page.

    Several gradebooks are joined on id, login or email. They are never changed.
    """
    results = inputs.graded(output)
    notices: list[str] = []
    folder = api.write_results(
        results,
        output,
        reports=not no_reports,
        xlsx=xlsx,
        templates=templates,
        no_policy=inputs.no_policy,
        no_adjustments=inputs.adjustments_are_meant,
        notify=notices.append,
    )
    if as_json:
        click.echo(api.to_json(results), nl=False)
    show(api.class_summary(results), err=as_json)
    if (comparison := api.reconcile(results)) and comparison.all_agree:
        say(comparison.summary, err=as_json)
    warn([*results.warnings, *notices], err=as_json)
    if comparison and not comparison.all_agree:
        say(
            "`describe_plan` explains every difference, and `draft_policy` drafts a policy.",
            err=as_json,
        )
    if no_reports:
        show(f"\nWrote the gradebook's copy to {folder}.", err=as_json)
        say("Next: run this again without --no-reports, for the students' reports.", err=as_json)
    else:
        show(f"\nWrote the gradebook's copy and the reports to {folder}.", err=as_json)
        say(_after_reports(folder / "class.html"), err=as_json)


@click.command()
@click.argument("scores", type=options.PATH)
@options.one_file(
    "-p", "--policy", help="The policy. Without one, the occasions are found from the times."
)
@options.no_policy
@options.output("DIR", "[default: <scores>-bayes]")
@click.option("--no-reports", is_flag=True, help="Write the tables with forecast columns alone.")
@options.templates
@options.as_json
def growth(
    scores: Path,
    policy: Path | None,
    no_policy: bool,
    output: Path | None,
    no_reports: bool,
    templates: Path | None,
    as_json: bool,
) -> None:
    """Forecast a study's last occasion, and plan support.

    SCORES is a long or wide table of children's scores on several occasions. It is never changed.
    """
    require_policy([scores], policy, no_policy, study=True)
    results = api.fit_growth(scores, policy)
    api.refuse_forgotten_decisions(results, output, no_policy=no_policy)
    notices: list[str] = []
    folder = api.write_growth(
        results,
        output,
        reports=not no_reports,
        templates=templates,
        no_policy=no_policy,
        notify=notices.append,
    )
    if as_json:
        click.echo(api.growth_json(results), nl=False)
    show(api.growth_summary(results), err=as_json)
    warn([*results.warnings, *notices], err=as_json)
    if no_reports:
        show(f"\nWrote the forecasts to {folder}.", err=as_json)
    else:
        show(f"\nWrote the forecasts and the children's pages to {folder}.", err=as_json)
        say(_after_reports(folder / "study.html"), err=as_json)


def _after_reports(page: Path) -> str:
    return f"Next: look over {page}, then preview the emails with\n  {typed('email', page.parent)}"
