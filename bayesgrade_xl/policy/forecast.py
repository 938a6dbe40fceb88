"""The `forecast` section of a policy."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from bayesgrade_xl.policy.values import Name, Section, one_or_many


class Offering(Section):
    """An earlier, finished run of the course. Paths are relative to the policy file."""

    gradebook: Name = Field(description="Its gradebook.")
    policy: Name | None = Field(None, description="Its policy; this one by default.")


class ForecastSettings(Section):
    """How the end of term is forecast."""

    history: Annotated[tuple[Offering, ...], BeforeValidator(one_or_many)] = Field(
        (), description="Earlier offerings, which set the priors and calibrate the intervals."
    )
