"""Makes seeded samples, and what SciPy, scikit-posthocs and pingouin say of them.

pip install scipy==1.17.1 scikit-posthocs==0.20.0 pingouin==0.7.0
python3 expected.py > expected.jsonl
"""

import json
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pingouin
import scikit_posthocs
from scipy import stats

generator = np.random.default_rng(7)


def normal(*shapes, digits=4):
    return [generator.normal(mean, sd, size).round(digits) for mean, sd, size in shapes]


SAMPLES = {
    "thirty runs": normal((0.93, 0.013, 30), (0.94, 0.007, 30), (0.85, 0.11, 30)),
    "far apart": normal((0.5, 0.01, 30), (0.9, 0.002, 30), (0.7, 0.05, 30)),
    "many ties": normal((5, 1, 30), (5.5, 2, 25), (6, 1, 12), (5, 1, 30), digits=0),
    "few, with no ties": normal((0, 1, 3), (1, 1, 4), (2, 3, 5), (-1, 1, 8), (0, 1, 8)),
    "few against many": normal((0, 1, 6), (0.5, 1, 11), (0.2, 1, 150)),
    "two each": normal((0, 1, 2), (3, 1, 2), (1, 5, 2)),
    "two samples": normal((0, 1, 9), (0.8, 1, 9)),
    "twelve samples": normal(*[(place / 6, 1, 10) for place in range(12)], digits=1),
    "skewed": [generator.exponential(scale, 40).round(3) for scale in (1, 2, 2)],
    "one constant": [np.full(10, 0.5), *normal((0.5, 0.1, 10), (0.6, 0.1, 10))],
    "each constant": [np.full(30, value) for value in (0.5, 0.5, 0.75)],
    "all the same": [np.full(5, 0.25)] * 3,
}


def outcome(statistic, p, defined=True):
    """The libraries answer NaN, infinity or 1 where a test is undefined."""
    is_number = np.isfinite(statistic) and np.isfinite(p)
    return [float(statistic), float(p)] if defined and is_number else None


def finite(value):
    return float(value) if np.isfinite(value) else None


def of_samples(samples):
    table = pd.DataFrame(
        [(group, value) for group, sample in enumerate(samples) for value in sample],
        columns=["group", "value"],
    )
    named = {"data": table, "dv": "value", "between": "group"}
    varies = [np.ptp(sample) > 0 for sample in samples]
    anova = pingouin.welch_anova(**named).iloc[0] if all(varies) else None
    howell = pingouin.pairwise_gameshowell(**named).set_index(["A", "B"])
    columns = {"val_col": "value", "group_col": "group", "p_adjust": "bonferroni"}
    conover = scikit_posthocs.posthoc_conover(table, **columns)
    bonferroni = scikit_posthocs.posthoc_mannwhitney(table, **columns)

    def pair(one, other):
        x, y = samples[one], samples[other]
        either = varies[one] or varies[other]
        u, p = stats.mannwhitneyu(x, y)
        # Recent SciPy has no p for two samples of one value, which cannot be told apart.
        is_same = np.ptp([*x, *y]) == 0
        return {
            "places": [one, other],
            "mann_whitney": outcome(u, 1 if is_same else p),
            "bonferroni": 1 if is_same else finite(bonferroni.loc[one, other]),
            "conover": finite(conover.loc[one, other]),
            "welch_t": outcome(*stats.ttest_ind(x, y, equal_var=False), either),
            "games_howell": outcome(*howell.loc[(one, other), ["T", "pval"]], either),
            "a12": pingouin.compute_effsize(x, y, eftype="cles"),
            "cliffs_delta": np.sign(np.subtract.outer(x, y)).mean(),
        }

    def single(sample):
        is_testable = np.ptp(sample) > 0 and len(sample) > 2
        interval = stats.ttest_1samp(sample, 0).confidence_interval()
        return {
            "shapiro_wilk": outcome(*stats.shapiro(sample), is_testable),
            "interval": list(interval) if np.ptp(sample) > 0 else [sample[0]] * 2,
            "quartiles": np.quantile(sample, [0.25, 0.5, 0.75]).tolist(),
        }

    return {
        "samples": [sample.tolist() for sample in samples],
        "kruskal_wallis": outcome(*stats.kruskal(*samples)),
        "bartlett": outcome(*stats.bartlett(*samples), all(varies)),
        "welch_anova": outcome(*anova[["F", "p_unc"]]) if all(varies) else None,
        "each": [single(sample) for sample in samples],
        "pairs": [pair(*places) for places in combinations(range(len(samples)), 2)],
    }


def of_blocks(blocks):
    conover = scikit_posthocs.posthoc_conover_friedman(blocks, p_adjust="bonferroni")
    return {
        "blocks": blocks.tolist(),
        "friedman": outcome(*stats.friedmanchisquare(*blocks.T)),
        "mean_ranks": stats.rankdata(blocks, axis=1).mean(axis=0).tolist(),
        "pairs": [
            {"places": places, "conover": finite(conover.loc[places])}
            for places in combinations(range(blocks.shape[1]), 2)
        ],
    }


def of_totals(parts, wholes, alpha):
    """The ratio of two totals, at the confidence that Hesterberg's expansion asks for."""
    n = len(parts)
    tail = stats.norm.sf(np.sqrt(n / (n - 1)) * stats.t.isf(alpha / 2, n - 1))
    result = stats.bootstrap(
        (parts, wholes),
        lambda part, whole, axis: part.sum(axis) / whole.sum(axis),
        paired=True,
        n_resamples=400_000,
        confidence_level=1 - 2 * tail,
        method="percentile",
        rng=generator,
    )
    return {
        "parts": parts.tolist(),
        "wholes": wholes.tolist(),
        "alpha": alpha,
        "interval": list(result.confidence_interval),
        "error": result.standard_error,
    }


def cases():
    for name, samples in SAMPLES.items():
        yield {"name": name, **of_samples(samples)}
    for blocks, treatments, digits in (6, 5, 3), (11, 4, 0), (2, 3, 2), (4, 10, 1):
        noise = generator.normal(0, 1.5, (blocks, treatments))
        values = (noise + np.arange(treatments)).round(digits)
        yield {"name": f"{blocks} blocks of {treatments}", **of_blocks(values)}
    for units, alpha in (10, 0.05), (40, 0.05), (100, 0.01):
        wholes = generator.integers(1, 9, units)
        parts = (wholes * generator.beta(4, 1, units)).round(3)
        yield {"name": f"{units} units", **of_totals(parts, wholes, alpha)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for case in cases():
        print(json.dumps(case, separators=(",", ":"), allow_nan=False))
