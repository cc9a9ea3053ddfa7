"""Reads the sampled run in the folder "out"."""

from collections import Counter

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def cells(rls, operation, column="seconds"):
    found = Counter()
    for row in rls.table("breakdown", "out"):
        if row["operation"] == operation:
            found[row["category"]] += float(row[column] or 0)
    return found


def shares(seconds):
    return {category: 100 * value / sum(seconds.values()) for category, value in seconds.items()}
