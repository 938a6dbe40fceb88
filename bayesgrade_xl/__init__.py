"""A Bayesian gradebook.

    import bayesgrade_xl

    results = bayesgrade_xl.grade("grades.csv", "policy.yaml")
    bayesgrade_xl.write_results(results)

The public names are listed in `__init__.pyi`. Each is imported when it is first used, so that
a program loads only what it needs.
"""

import lazy_loader

from bayesgrade_xl.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
