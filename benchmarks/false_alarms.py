"""How often `compare` finds a difference between systems of several seeds, by simulation.

A score is the sum of normal effects: of the seed on all questions, of the system on each question,
and of the seed on each question. Without a true gap, each difference that is found is a false alarm.

    python benchmarks/false_alarms.py [TRIALS]
"""

import sys
from itertools import product

import numpy as np

from qrcd_eval.stats import luck_of_seeds, p_values

RESAMPLES = 1000
QUESTIONS = {"50 alike": np.ones(50), "22, one with 142 pairs": np.array([142, *[5] * 12, *[4] * 9])}


def found(sizes, seeds, seed_sd, gap, trials):
    """The share of trials with p < 0.05: allowing for seeds, and taking their mean for one run."""
    generator = np.random.default_rng(0)

    def system(count):
        shapes = {(count, 1): seed_sd, (1, len(sizes)): 0.1, (count, len(sizes)): 0.15}
        return sizes * sum(generator.normal(0, sd, (trials, *shape)) for shape, sd in shapes.items())

    a, b = system(seeds[0]) + gap * sizes, system(seeds[1])
    luck = [luck_of_seeds(a[n], RESAMPLES, n) - luck_of_seeds(b[n], RESAMPLES, n, 1) for n in range(trials)]
    gaps = a.mean(axis=1) - b.mean(axis=1)
    return [np.mean(np.array(p_values(gaps, RESAMPLES, luck=own)) < 0.05) for own in (np.array(luck), None)]


def main():
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("questions\tseeds\tSD of seeds\tfalse alarms\tignoring seeds\ta gap of 0.15 is found")
    for (name, sizes), seeds, sd in product(
        QUESTIONS.items(), [(2, 2), (3, 3), (5, 5), (2, 10)], [0, 0.03, 0.06]
    ):
        rates = [*found(sizes, seeds, sd, 0, trials), found(sizes, seeds, sd, 0.15, trials)[0]]
        print(name, "{} and {}".format(*seeds), sd, *(f"{rate:.1%}" for rate in rates), sep="\t")


if __name__ == "__main__":
    main()
