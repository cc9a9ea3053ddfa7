"""Three lines of known cost. It times them itself, and prints each one's share by its number."""

import json
import sys
import time

import numpy as np

numbers = np.random.default_rng(0).random(1_000_000)
spent = [0.0] * 3
print("ready", flush=True)
end = time.perf_counter() + float(sys.argv[1])
while (start := time.perf_counter()) < end:
    sum(number * number for number in range(1_000_000))
    first = time.perf_counter()
    np.sin(numbers).sum(), np.cos(numbers).sum(), np.sort(numbers)
    second = time.perf_counter()
    time.sleep(0.03)
    for index, seconds in enumerate((first - start, second - first, time.perf_counter() - second)):
        spent[index] += seconds
print(json.dumps({14 + 2 * index: 100 * seconds / sum(spent) for index, seconds in enumerate(spent)}))
