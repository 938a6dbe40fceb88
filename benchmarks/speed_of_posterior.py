"""Time one student's posterior beside chebpy, which runs Driscoll's computation as he wrote it.

Usage: python benchmarks/speed_of_posterior.py PYTHON_THAT_HAS_CHEBFUN

Both sides give the mean, sd and mode. Imports and the normaliser are left out of both.
"""

import json
import subprocess
import sys
import time

import numpy as np

from bayesgrade_xl.grading.noise import noise_of
from bayesgrade_xl.grading.posterior import Evidence, Posterior
from bayesgrade_xl.policy.categories import Prior

STUDENTS, PEER_STUDENTS = 300, 5
CHEBPY = """
import json, sys, time
import numpy as np
from chebpy import chebfun

sigma, students = json.load(sys.stdin)
def bell(centre, width):
    return chebfun(lambda t: np.exp(-(((t - centre) / width) ** 2) / 2), [0, 1])
ability, prior = chebfun(lambda t: t, [0, 1]), bell(0.7, 0.3)
mass = chebfun(np.vectorize(lambda t: bell(t, sigma).sum()), [0, 1])
start, figures = time.process_time(), []
for scores in students:
    belief = prior
    for score in scores:
        belief = belief * bell(score, sigma) / mass
        belief = belief / belief.sum()
    mean = (ability * belief).sum()
    turns = np.r_[0, 1, belief.diff().roots()]
    sd = ((ability - mean) ** 2 * belief).sum() ** 0.5
    figures.append([mean, sd, turns[belief(turns).argmax()]])
print(json.dumps([time.process_time() - start, figures]))
"""


def ours(scores: np.ndarray, sigma: float) -> tuple[float, np.ndarray]:
    prior = Prior()
    noise_of(sigma)
    start = time.process_time()
    count = np.full(len(scores), float(scores.shape[1]))
    posterior = Posterior(prior, [Evidence(sigma, count, scores.mean(axis=1))])
    figures = np.column_stack([posterior.mean, posterior.sd, posterior.mode])
    return time.process_time() - start, figures


def main() -> None:
    rng = np.random.default_rng()
    print("| Sigma | Scores | Ours, µs | chebpy, ms | Times as fast | Largest difference |")
    print("|---" * 6 + "|")
    for sigma, count in ((0.06, 10), (0.06, 40), (0.15, 10), (0.15, 40)):
        ability = rng.uniform(0.6, 0.95, (STUDENTS, 1))
        scores = np.clip(rng.normal(ability, sigma, (STUDENTS, count)), 0, 1)
        seconds, figures = sorted((ours(scores, sigma) for _ in range(3)), key=lambda run: run[0])[
            1
        ]
        task = json.dumps([sigma, scores[:PEER_STUDENTS].tolist()])
        peer = subprocess.run(
            [sys.argv[1], "-c", CHEBPY], input=task, capture_output=True, text=True, check=True
        )
        peer_seconds, peer_figures = json.loads(peer.stdout)
        mine, theirs = seconds / STUDENTS, peer_seconds / PEER_STUDENTS
        gap = np.abs(figures[:PEER_STUDENTS] - peer_figures).max()
        print(
            f"| {sigma} | {count} | {mine * 1e6:.1f} | {theirs * 1e3:.0f} "
            f"| {theirs / mine:,.0f} | {gap:.0e} |"
        )


if __name__ == "__main__":
    main()
