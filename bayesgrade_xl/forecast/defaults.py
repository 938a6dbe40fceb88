"""What the forecast assumes of a course before it has seen a score."""

from typing import NamedTuple


class Defaults(NamedTuple):
    reliability: float = 0.2
    reliability_exam: float = 0.6
    reliability_share: float = 0.2
    reliability_sd: float = 0.8
    common: float = 1.0
    common_exam: float = 0.5
    drift: float = 0.0
    pair_overlap: float = 0.15

    usual_score: float = 0.75
    usual_weight: float = 0.2
    usual_spread: float = 0.8
    exam_gap: float = 0.10
    exam_follows: float = 0.9
    exam_weight: float = 0.4
    other_category: float = 0.03
    unlike_share: float = 0.7
    recency: float = 1.0
    shape_students: float = 8.0
    decline: float = 0.2
    fanning: float = 0.1
    level_sd: float = 0.15
    unseen_sd: float = 0.5
    item_sd: float = 0.25
    uneven: float = 0.25
    missing_lowers: float = 0.15
    foresight: float = 0.5

    miss: float = -4.5
    miss_share: float = -0.5
    miss_trend: float = 2.0
    miss_exam: float = -1.5
    miss_standing: float = -0.6
    miss_habit: float = 1.6
    stop: float = -2.0
    stop_trend: float = 0.0
    stop_first: float = -2.0
    stop_exam: float = 0.0
    stop_standing: float = -0.7
    stop_habit: float = 0.7
    habit_change: float = 0.7
    miss_sd: float = 0.7
    stop_sd: float = 0.9
    both_sd: float = 0.8
    trend_sd: float = 0.6
    slope_sd: float = 0.25
    miss_category_sd: float = 0.5
    miss_item_sd: float = 0.4
    stop_item_sd: float = 0.3

    history_weight: float = 3.0
    history_curves: float = 2.0
    history_follows: float = 0.5
    history_narrows: float = 0.6
    history_ageing: float = 0.7


DEFAULTS = Defaults()
