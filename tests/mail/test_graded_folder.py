"""The folders that can be sent, and those that are refused."""

from pathlib import Path

import numpy as np
import pytest

from bayesgrade_xl import BayesgradeError, grade, prepare_email, write_results
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.output.folder import write_folder
from bayesgrade_xl.output.outbox import Chart, Legend, Level, Message, Outbox, outbox_file
from tests.mail.conftest import ANA, written


def test_reports_older_than_the_grades_are_refused():
    folder = written()
    write_results(grade("grades.csv"), reports=False)
    with pytest.raises(BayesgradeError, match="Holds no reports to send"):
        prepare_email(folder)


@pytest.mark.parametrize("source", ["reports/002.html", "class.html"])
def test_a_page_in_anothers_place_stops_all_mail(send, server, source):
    folder = written()
    (folder / source).replace(folder / "reports/001.html")
    assert "somebody else's" in send(folder).output
    assert server.recipients == []


def test_a_folder_without_reports_is_explained(bayesgrade):
    output = bayesgrade("email", ".").output
    assert "Holds no reports" in output
    assert "'bayesgrade grade' or 'bayesgrade growth' wrote, without --no-reports" in output
    assert "Is not a folder" in bayesgrade("email", "absent").output


def test_any_folder_with_an_outbox_can_be_sent(send, server):
    def study(forecast):
        scores, nan = np.array([[352.0, 371.0, np.nan]]), np.nan
        steps = ["fall", "winter", "spring"]
        line, low, high = (np.array([[nan, nan, forecast + each]]) for each in (0, -20, 20))
        legend = Legend("scores", "the forecast", "its likely range")
        chart = Chart("Reading", steps, legend, scores, line, low, high, Level("benchmark", 400))
        student = Student("S1", "Ana Ruiz", email=ANA)
        message = Message(student, "reports/S1.html", f"Ana may reach {forecast}.", [], {})
        outbox = Outbox("Reading", False, "progress", [message], steps, scores, "", chart=chart)
        files = [(message.page, b"<p>Ana's page"), outbox_file(outbox)]
        write_folder(Path("study"), files, (), with_reports=True)
        return "study"

    send(study(395))
    send(study(396))
    html = server.message_to(ANA).get_body(["html"]).get_content()
    assert all(each in html for each in ("Ana may reach 395.", "winter", "benchmark"))
