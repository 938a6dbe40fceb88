"""Effective draws per CPU second, against JAGS on the same data, model and priors.

    python benchmarks/growth_jags.py

Both sides' CPU time takes in set-up and warm-up, and leaves out imports and diagnostics. Both are
judged by the same code, on the worst of all measure, school, classroom and top-level parameters.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from growth_studies import simulated

from bayesgrade_xl.growth.model import sampler
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.model.sampler import diagnose
from bayesgrade_xl.growth.study import pooled_variances

WATCHED = ["a", "b", "om", "g0", "psi", "lam", "xi", "kap", "mu", "sig", "gc", "tau"]


def r_dump(values):
    lines = []
    for name, value in values.items():
        array = np.asarray(value)
        numbers = f"c({','.join(map(repr, array.ravel(order='F').tolist()))})"
        if array.ndim > 1:
            numbers = f"structure({numbers}, .Dim=c({','.join(map(str, array.shape))}))"
        lines.append(
            f'"{name}" <- {f"{value!r}".replace(chr(39), chr(34)) if not array.ndim else numbers}'
        )
    return "\n".join(lines) + "\n"


def run_jags(study, model, folder, chains, kept):
    inputs = ModelInputs(study)
    child, occasion, measure = np.nonzero(study.scored)
    unreliable = [1 - each.reliability for each in study.settings.measures.values()]
    data = {
        "y": study.scores[study.scored],
        **{"nn": child + 1, "mm": occasion + 1, "ii": measure + 1},
        **{"K": len(child), "N": len(study.children), "I": len(study.measures)},
        **{"S": len(study.schools), "C": len(study.classrooms)},
        **{"s": study.school[:, 0] + 1, "c": inputs.rooms[:, 1] + 1},
        **{"dt": np.diff(inputs.months).T, "am": inputs.centre, "sdv": inputs.scale},
        "w0": unreliable * pooled_variances(study.scores),
    }
    (folder / "data.R").write_text(r_dump(data), encoding="utf-8")
    script = [f'model in "{model.resolve()}"', 'data in "data.R"', f"compile, nchains({chains})"]
    for chain in range(1, chains + 1):
        # Positive starting slopes, since the model file leaves their sign free.
        start = {"a": inputs.centre, "b": inputs.scale / 2}
        start |= {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": chain}
        (folder / f"start{chain}.R").write_text(r_dump(start), encoding="utf-8")
        script.append(f'parameters in "start{chain}.R", chain({chain})')
    script += ["initialize", "update 1000", *(f"monitor {name}" for name in WATCHED)]
    (folder / "run.jags").write_text(
        "\n".join([*script, f"update {kept}", "coda *", "exit\n"]), "utf-8"
    )
    subprocess.run(["jags", "run.jags"], cwd=folder, check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    draws = [np.loadtxt(folder / f"CODAchain{c + 1}.txt", usecols=1) for c in range(chains)]
    draws = np.array(draws).reshape(chains, -1, kept).swapaxes(0, 1)
    rhat, ess = diagnose(draws)
    compare_groups(study, draws, (folder / "CODAindex.txt").read_text(encoding="utf-8"))
    return usage.ru_utime + usage.ru_stime, rhat.max(), ess.min(), len(ess)


def compare_groups(study, draws, index):
    """Print how the two posteriors agree on the schools and classrooms."""
    inputs = ModelInputs(study)
    ours = sampler.sample(study, inputs, seed=0).draws
    names = np.array([line.split()[0].partition("[")[0] for line in index.splitlines()])
    schools, *rooms = (stage.groups.start + stage.labels.argsort() for stage in inputs.stages)
    rooms = np.transpose(rooms)
    for name, values in {
        "mu": ours.mean[:, schools],
        "sig": np.exp(ours.log_sd[:, schools]),
        "gc": ours.mean[:, rooms] - ours.centre[:, None, 1:],
        "tau": np.exp(ours.log_sd[:, rooms]),
        "psi": ours.spread[:, 1:],
        "xi": ours.log_sd_spread,
    }.items():
        mean, sd = (each(draws[names == name], axis=(1, 2)) for each in (np.mean, np.std))
        apart = np.abs(values.mean(axis=0).ravel() - mean) / sd
        ratio = np.mean(values.std(axis=0).ravel() / sd)
        print(f"{name:4} means differ by {apart.mean():.2f} sd; our sds are {ratio:.2f} of theirs")


def run_ours(study, seed):
    diagnosing = 0.0

    def timed_diagnose(draws):
        nonlocal diagnosing
        start = time.process_time()
        found = diagnose(draws)
        diagnosing += time.process_time() - start
        return found

    sampler.diagnose = timed_diagnose
    start = time.process_time()
    found = sampler.sample(study, ModelInputs(study), seed=seed).diagnostics
    return time.process_time() - start - diagnosing, found.max_rhat, found.min_ess, found.parameters


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path, default=Path(__file__).with_name("growth.bug"))
    parser.add_argument("--kept", type=int, default=10_000, help="draws from each JAGS chain")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        study, _ = simulated(Path(name), model="paper", reliability_weight=100)
        rows = {"JAGS": run_jags(study, arguments.model, Path(name), 4, arguments.kept)}
    rows |= {f"ours, seed {seed}": run_ours(study, seed) for seed in range(5)}
    print(f"{'':14}{'CPU s':>8}{'R-hat':>8}{'min ESS':>9}{'ESS/s':>9}{'parameters':>12}")
    for name, (seconds, rhat, ess, count) in rows.items():
        print(f"{name:14}{seconds:8.2f}{rhat:8.3f}{ess:9.0f}{ess / seconds:9.1f}{count:12}")
    theirs, *ours = (ess / seconds for seconds, _, ess, _ in rows.values())
    print(f"Median ratio: {np.median(ours) / theirs:.0f}")


if __name__ == "__main__":
    main()
