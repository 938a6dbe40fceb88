import pytest

from bayesgrade_xl import draft_policy, grade, parse_policy


@pytest.fixture
def drafted(tmp_path):
    """Drafts a policy for a CSV that is given as text, and grades it with the draft."""

    def run(text):
        path = tmp_path / "grades.csv"
        path.write_text(text, encoding="utf-8")
        draft = draft_policy(path, yes=True)
        return draft, grade(path, parse_policy(draft.text), forecast=False)

    return run
