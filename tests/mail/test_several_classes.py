"""Each class of a workbook is mailed once, however it was graded."""

from tests.cli.test_classes import FIRST, GRADE, HEAD, POLICY, make


def test_pupils_in_two_classes_get_a_message_from_each_and_only_once(bayesgrade, send, server):
    def messages(folder):
        run = send(folder)
        assert run.exit_code == 0, run.output
        return len(server.take())

    art = [[*row[:4], 3 + at, 20 + 25 * at] for at, row in enumerate(FIRST)]
    make({"Maths": HEAD + FIRST, "Art": HEAD + art}, POLICY + "course: Year 7\n")
    bayesgrade(*GRADE, "--sheet", "Maths")
    assert messages("marks-bayes") == 2
    bayesgrade(*GRADE, "--all-sheets")
    assert [messages(f"marks-bayes/{name}") for name in ("Maths", "Art", "Art")] == [0, 2, 0]
    art[0][5] = 21
    make({"Maths": HEAD + FIRST, "Art": HEAD + art}, POLICY + "course: Year 7\n")
    bayesgrade(*GRADE, "--all-sheets")
    assert [messages(f"marks-bayes/{name}") for name in ("Maths", "Art")] == [0, 1]


def test_guardians_come_from_a_sheet_of_the_workbook(bayesgrade, send, server):
    make()
    bayesgrade(*GRADE, "--all-sheets")
    run = send("marks-bayes/One", "--to", "guardians")
    assert sorted(server.take()) == ["home101@example.edu", "home102@example.edu"], run.output
