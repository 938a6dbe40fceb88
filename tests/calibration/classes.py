"""Classes drawn from Driscoll's model."""

from scipy.stats import truncnorm

POINTS = {"HW": (10, 20, 10, 30, 10, 20, 10, 10), "Quiz": (10,) * 4, "Exam": (100,) * 2}
POLICY = "categories: {HW: {weight: 30}, Quiz: {weight: 20}, Exam: {weight: 50}}"


def cut_normal(random, mean, sd, size):
    return truncnorm.rvs(-mean / sd, (1 - mean) / sd, mean, sd, size, random_state=random)


def simulated_class(random, students, mean, sd, sigmas, *, one_ability):
    """Return a gradebook's text. A student has one ability, or one for each category."""
    abilities = cut_normal(random, mean, sd, (students, len(POINTS)))
    columns = {
        f"{name} {number}": (
            points,
            cut_normal(random, abilities[:, 0 if one_ability else at], sigmas[at], students),
        )
        for at, name in enumerate(POINTS)
        for number, points in enumerate(POINTS[name], start=1)
    }
    lines = [["Student", *columns], ["Points Possible", *(str(p) for p, _ in columns.values())]]
    lines += [
        [f"S{row}", *(f"{points * scores[row]:.2f}" for points, scores in columns.values())]
        for row in range(students)
    ]
    return "\n".join(map(",".join, lines))
