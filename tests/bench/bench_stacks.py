"""The stacks of Stable-Baselines3's PPO: whether they agree with py-spy's, and how much room they take.

    python tests/bench/bench_stacks.py [SECONDS]      default: 60

One job trains under rls-prof, and py-spy samples the same process meanwhile. Functions are ranked by their
own time inside learn(), with the compiled code that they call. The size is that of the traces' definitions of
stacks, samples' stacks and waits. It is extrapolated to an hour at the rate of the run's second half. That
rate still falls, as fewer and fewer stacks are new, so the result is too high.
"""

import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import BIN, PEER_PYTHON, TORCH_PYTHON, cells, judge, table

TRAINER = """
import os, sys, time, torch
from stable_baselines3 import PPO
torch.set_num_threads(1)
model = PPO("MlpPolicy", "CartPole-v1", seed=1, device="cpu")
print(os.getpid(), flush=True)
end = time.monotonic() + float(sys.argv[1])
model.learn(10**9, lambda *_: time.monotonic() < end)
"""
TOP = 10
# The numbers of fields in trace.proto.
BATCH_STACKS, EVENTS_SAMPLES, EVENTS_WAITS, SAMPLES_STACK = 10, 4, 6, 4


def rank_functions(stacks):
    """From pairs of a stack's text and its weight, to each function's percentage."""
    total = Counter()
    for stack, weight in stacks:
        frames = re.findall(r"([^;.]+) \(([^;]*):\d+\)", stack)
        if "learn" in (name for name, _ in frames):
            total[frames[-1][0], Path(frames[-1][1]).name] += float(weight)
    return Counter({function: 100 * weight / total.total() for function, weight in total.items()})


def read_varint(data, at):
    end = next(index for index in range(at, len(data)) if data[index] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(data[at:end])), end


def find_field(message, wanted):
    """The bytes of a message or a packed column."""
    at = 0
    while at < len(message):
        key, at = read_varint(message, at)
        value, at = read_varint(message, at)
        if key >> 3 == wanted:
            return message[at : at + value]
        at += value if key & 7 == 2 else 0
    return b""


def measure_frames(path):
    """For each frame of the file, its size and the part of that which stacks and waits take."""
    data, at = path.read_bytes(), 12
    while at < len(data):
        batch_size, events_size = struct.unpack_from("<II", data, at)
        size = 8 + batch_size + events_size
        batch, events = data[at + 8 : at + 8 + batch_size], data[at + 8 + batch_size : at + size]
        column = find_field(find_field(events, EVENTS_SAMPLES), SAMPLES_STACK)
        yield (
            size,
            size if find_field(events, EVENTS_WAITS) else len(find_field(batch, BATCH_STACKS) + column),
        )
        at += size


def main():
    seconds = int(sys.argv[1]) if sys.argv[1:] else 60
    with tempfile.TemporaryDirectory() as scratch:
        folder, folded = Path(scratch, "out"), Path(scratch, "py-spy.txt")
        command = [BIN / "rls-prof", "-q", "-o", folder, TORCH_PYTHON, "-c", TRAINER, str(seconds)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
            peer = [PEER_PYTHON.with_name("py-spy"), "record", "--format", "raw", "-o", folded]
            subprocess.run([*peer, "--pid", job.stdout.readline().strip()], capture_output=True)
        ours = rank_functions(
            (row["stack"], row["seconds"]) for row in table("stacks", folder) if not row["wait"]
        )
        theirs = rank_functions(line.rsplit(" ", 1) for line in folded.read_text().splitlines())
        # py-spy's stops are waits, so the size is taken from a run without it.
        subprocess.run([*command[:1], "--replace", *command[1:]], check=True, stdout=subprocess.DEVNULL)
        frames = [frame for path in folder.rglob("*.rls") for frame in measure_frames(path)]

    tops = [{function for function, _ in each.most_common(TOP)} for each in (ours, theirs)]
    for function in sorted(tops[0] | tops[1], key=ours.get, reverse=True):
        print(f"{ours[function]:5.1f} {theirs[function]:5.1f} {function}", file=sys.stderr)
    apart = max(abs(ours[function] - theirs[function]) for function in tops[0] | tops[1])
    cells("Of py-spy's top ten functions, those in ours", f"{len(tops[0] & tops[1])}", "")
    cells("The largest difference in their shares", f"{apart:.1f} points", "")
    half = len(frames) // 2
    first, second = (sum(part for _, part in each) / 1e6 for each in (frames[:half], frames[half:]))
    hour = first + second * (7200 / seconds - 1)
    cells("An hour of stacks and waits", f"{hour:.1f} MB", judge("10 MB", hour < 10))
    cells(
        "An hour of the whole trace", f"{sum(size for size, _ in frames) * 3600 / seconds / 1e6:.0f} MB", ""
    )


if __name__ == "__main__":
    main()
