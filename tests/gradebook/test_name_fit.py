"""Comparing people's names."""

import pytest

from bayesgrade_xl.gradebook.name_fit import BetterFit, Fit, Name, better_fits, fit


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("Wiśniewski, Łukasz J.", ("lukasz", "j", "wisniewski")),
        ("Søren O’Neil-Díaz", ("soren", "oneil", "diaz")),
        ('Robert "Bob" Weiß', ("robert", "bob", "weiss")),
        ("राम शर्मा", ("राम", "शरमा")),
        ("", ()),
    ],
)
def test_a_name_is_read_as_plain_words_with_the_given_name_first(written, words):
    assert Name.of(written).words == words


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Sam Lee", "Lee, Sam", Fit(True, 2, True, False)),
        ("Sam Lee", "Lee Sam", Fit(True, 2, False, False)),
        ("S. Lee", "Samuel Lee", Fit(False, 1.5, False, False)),
        ("Amy Lee", "May Lee", Fit(False, 1, False, False)),
        ("Sam Lee", "Bo Fox", Fit(False, 0, False, False)),
        ("", "", Fit(False, 0, False, False)),
    ],
)
def test_the_fit_of_two_names(one, other, expected):
    assert fit(Name.of(one), Name.of(other)) == expected


def test_sections_tell_namesakes_apart():
    names = [Name.of("Sam Lee", "A"), Name.of("Sam Lee", "B")]
    assert not list(better_fits(names, names, [(0, 0), (1, 1)]))
    swapped = better_fits(names, names, [(0, 1), (1, 0)])
    assert list(swapped) == [BetterFit(0, 1, 0), BetterFit(1, 0, 1)]
