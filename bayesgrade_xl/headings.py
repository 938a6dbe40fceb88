"""The headings of the columns that we write, and later recognise as our own."""

TRADITIONAL = "Traditional"
ESTIMATE = "Bayes Estimate"
SD = "Bayes SD"
LOW = "Bayes Low"
HIGH = "Bayes High"
LETTER = "Bayes Letter"
OFFICIAL = "Official"
OFFICIAL_LETTER = "Official Letter"
FORECAST = "Forecast"
FORECAST_LOW = "Forecast Low"
FORECAST_HIGH = "Forecast High"
CHECK = "Bayes Check"
CATEGORY_PREFIX = "Bayes "
OF_TERM = ("Traditional", "Estimate", "Official", "Letter")
"""Each follows the prefix and a term's name, as its categories do: `Bayes Q1 Letter`."""

FIXED = (
    *(TRADITIONAL, ESTIMATE, SD, LOW, HIGH, LETTER),
    *(OFFICIAL, OFFICIAL_LETTER, FORECAST, FORECAST_LOW, FORECAST_HIGH),
)
