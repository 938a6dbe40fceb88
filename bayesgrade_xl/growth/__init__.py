"""The growth study: several measures over several occasions, forecasts and support planning.

The work passes through these in order, and `results.fit_study` joins the middle three:

    reading/       turns the tables into a `study.Study`
    model/         checks that the measures share a scale, and fits the growth model
    forecasting/   forecasts each child's scores at the last occasion
    planning       proposes who gets a seat in support
    output/        makes the columns, JSON, summary and pages

`backtest` runs them on a finished study with scores hidden, and `drafting` drafts a policy.
"""
