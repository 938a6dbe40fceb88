"""Time the rendering of the pages alone: no start-up, grading or disk.

Usage: python benchmarks/report_speed.py GRADEBOOK POLICY
"""

import sys
import tempfile
import time
from pathlib import Path

import bayesgrade_xl
from bayesgrade_xl.reports.opening import openings
from bayesgrade_xl.reports.pages import render_pages


def main() -> None:
    gradebook, policy = sys.argv[1:]
    with tempfile.TemporaryDirectory() as own:
        bayesgrade_xl.copy_templates(own)
        for title, templates in (("Our templates", None), ("Own, in the sandbox", Path(own))):
            seconds = []
            for _ in range(3):
                results = bayesgrade_xl.grade(gradebook, policy)
                paths = [f"reports/{number}.html" for number in range(len(results.students))]
                start = time.process_time()
                pages = render_pages(results, openings(results), paths, templates)
                sizes = [len(page) for _, page in pages]
                seconds.append(time.process_time() - start)
            each, size = 1000 * min(seconds) / len(paths), sum(sizes) / len(sizes) / 1000
            print(f"{title}: {each:.2f} ms of CPU and {size:.0f} KB a report")


if __name__ == "__main__":
    main()
