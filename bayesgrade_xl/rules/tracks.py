"""Tracks: other weights or letters for some students, and who those students are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from bayesgrade_xl.arrays import Ints
from bayesgrade_xl.course import Course, Reason, Track, Weighting
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.reasons import Reasons
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.errors import PlanError, Problem, did_you_mean, listed
from bayesgrade_xl.gradebook.model import Student
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.rules import adjustments
from bayesgrade_xl.rules.adjustments import Decision
from bayesgrade_xl.rules.weightings import weighting_of

# An LMS lists the sections of a student who is in several in one cell.
_BETWEEN_SECTIONS = re.compile(r",? and |[,;] ?")


class Tracks(Rule):
    """A track's weights take the place of the course's own, and of its other weightings too."""

    key = "tracks"
    order = 12
    topic = "tracks"

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        policy = binding.policy
        binding.tracks = (_track(binding, "", binding.weightings, policy.letters),)
        for name, stated in policy.tracks.items():
            own = (weighting_of(binding, name, stated.weights),) if stated.weights else ()
            letters = stated.letters or policy.letters
            binding.tracks += (_track(binding, name, own or binding.weightings, letters),)
        return cls(()) if policy.tracks else None

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for name, track in policy.tracks.items():
            sections = f" (section {listed(track.sections, 100)})" * bool(track.sections)
            weights = ", ".join(f"{each} {weight:g}%" for each, weight in track.weights.items())
            letters = ", ".join(f"{each} {low:g}" for each, low in track.letters.items())
            said = [f"the weights are {weights}"] * bool(weights)
            said += [f"the letters start at {letters}"] * bool(letters)
            text = f"On the {name} track{sections}, {', and '.join(said)}."
            left_out = [
                title
                for title, each in policy.categories.items()
                if fold(title) not in map(fold, track.weights) and each.extra_credit is not True
            ]
            if track.weights and left_out:
                text += f" Work in {listed(left_out, 100)} does not count."
            if track.weights and policy.weightings:
                text += " The other sets of weights do not apply."
            yield text


def _track(
    binding: Binding, name: str, weightings: tuple[Weighting, ...], letters: Mapping[str, float]
) -> Track:
    policy, names, cutoffs = binding.policy, tuple(letters), tuple(letters.values())

    def cutoff_of(letter: str) -> float:
        return letters.get(letter, policy.letters[letter])

    def counts(category: int) -> bool:
        top, *inner = binding.path_to(category)
        has_weight = not weightings or any(way.top_level[top.name] for way in weightings)
        return has_weight and all(group.weight != 0 for group in inner)

    # The lowest letter fails, even on a track where it reaches above the course's pass mark.
    second_lowest = cutoffs[max(len(cutoffs) - 2, 0)]
    return Track(
        name=name,
        weightings=weightings,
        counts=tuple(map(counts, range(len(binding.categories)))),
        letters=names,
        cutoffs=cutoffs,
        pass_cutoff=max(cutoff_of(policy.pass_mark) if policy.pass_mark else 0, second_lowest),
        caps=tuple(sum(low > cutoff_of(cap) for low in cutoffs) for cap in policy.letters),
    )


def tracks_of(course: Course, students: Sequence[Student], decisions: Sequence[Decision]) -> Ints:
    """Return each student's index into Course.tracks. An adjustment comes before a section."""
    if not course.policy.tracks:
        return np.zeros(len(students), dtype=np.intp)
    sections = {student.section for student in students}
    found = {section: _tracks_with(course.policy, section) for section in sections}
    chosen = {each.student: int(each.amount) for each in decisions if each.kind == "track"}
    withdrawn = adjustments.withdrawn(course, decisions)
    if in_several := [
        f"{student.name or student.id} ({student.section})"
        for row, student in enumerate(students)
        if len(found[student.section]) > 1 and row not in chosen and row not in withdrawn
    ]:
        problem = f"The sections put these students on more than one track: {listed(in_several)}."
        fix = "Narrow the tracks' 'sections', or give each student a 'track' in the adjustments."
        raise PlanError.at(course.policy.place("tracks"), problem, fix)
    by_section = (max(found[student.section], default=0) for student in students)
    return np.array([chosen.get(*each) for each in enumerate(by_section)], dtype=np.intp)


def unknown_sections(policy: Policy, students: Sequence[Student]) -> Iterator[Problem]:
    """Find the tracks' sections that nobody is in, as a slip there would give wrong grades."""
    known = sorted({each.section for each in students} - {""}) if policy.tracks else []
    for name, track in policy.tracks.items():
        place = policy.place("tracks", name, "sections")
        for pattern in track.sections:
            if not known:
                fix = "Name the column, like columns: {section: Class}, or use the adjustments."
                yield Problem(place, "The gradebook gives no sections.", fix)
            elif not any(_is_in(section, pattern) for section in known):
                fix = f"{did_you_mean(pattern, known)}The sections are: {listed(known)}."
                yield Problem(place, f"Nobody is in the section '{pattern}'.", fix)


def reasons(course: Course, tracks: Ints, decisions: Sequence[Decision]) -> Reasons:
    """Tell each student who is on a track which one it is."""
    notes = {each.student: each.note for each in decisions if each.kind == "track"}
    for student in np.flatnonzero(tracks).tolist():
        text = f"You are graded on the {course.tracks[tracks[student]].name} track."
        yield student, Reason("track", f"{text} {notes.get(student, '')}".strip())


def notes(
    course: Course, students: Sequence[Student], decisions: Sequence[Decision]
) -> Iterator[str]:
    """Name those whom an adjustment takes off their section's weights, without giving others."""
    stated = [None, *course.policy.tracks.values()]

    def has_weights(track: int) -> bool:
        return bool((own := stated[track]) and own.weights)

    names = [
        students[each.student].name or students[each.student].id
        for each in decisions
        if each.kind == "track"
        and each.amount
        and not has_weights(int(each.amount))
        and any(map(has_weights, _tracks_with(course.policy, students[each.student].section)))
    ]
    if names:
        yield (
            "A student is on one track only, so these have the course's own weights, and not "
            f"their section's: {listed(names)}. For both, add a track with weights and letters."
        )


def _tracks_with(policy: Policy, section: str) -> list[int]:
    return [
        number
        for number, track in enumerate(policy.tracks.values(), start=1)
        if any(_is_in(section, pattern) for pattern in track.sections)
    ]


def _is_in(section: str, pattern: str) -> bool:
    own = (fold(section), *_BETWEEN_SECTIONS.split(fold(section)))
    return any(each and matches(fold(pattern), each) for each in own)
