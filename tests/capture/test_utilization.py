"""rls-util-sampler, on jobs whose use of the machine is known and on doubles of NVML and nvidia-smi."""

import gzip
import os
import signal
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from recorded import await_no_collector, eventually

MIB, GIB = 1 << 20, 1 << 30
SAMPLER = ["rls-util-sampler", "--rlscope-directory", "out", "--rlscope-util-sample-frequency-sec", "0.1"]
SAMPLER += ["--rlscope-util-dump-frequency-sec", "0"]

# await_rows(n, pattern) returns once the sampler has written n more such lines, however slow the machine.
PRELUDE = """
import glob, os, re, sys, time
def count(pattern):
    paths = glob.glob("out/**/*.tsv", recursive=True)
    return sum(len(re.findall(pattern, open(path).read(), re.M)) for path in paths)
def await_rows(more, pattern=r"^0\\t"):
    wanted = count(pattern) + more
    while count(pattern) < wanted:
        time.sleep(0.02)
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
"""


def python(code):
    return [sys.executable, "-S", "-c", PRELUDE + code]


def rows_of(rls, device="CPU"):
    return [row for row in rls.table("utilization", "out") if row["device"] == device]


def living_children(pid):
    states = {child: state_of(child) for child in map(int, filter(str.isdigit, os.listdir("/proc")))}
    return {child: state[0] for child, state in states.items() if state and state[1] == pid}


def state_of(pid):
    """The name and parent of a living process."""
    try:
        name, rest = Path(f"/proc/{pid}/stat").read_text(errors="replace").split("(", 1)[1].rsplit(")", 1)
    except OSError:
        return None
    return None if rest.split()[0] == "Z" else (name, int(rest.split()[1]))


def test_cpu_time_is_that_of_the_whole_tree_counted_once(rls):
    job = """
await_rows(2)
before = sum(os.times()[:4])
for seconds in [0.01] * 30 + [0.35, 0.35]:
    if not os.fork():
        open("/proc/self/comm", "w").write("a) R 1 (\\nb")
        if os.fork():
            os.wait()
        else:
            burn(seconds)
        os._exit(0)
    os.wait()
await_rows(2)
print(sum(os.times()[:4]) - before)
"""
    used = float(rls(*SAMPLER, "--", *python(job)).stdout)
    rows = rows_of(rls)[1:]
    assert 0 < float(rows[0]["cores"]) <= len(os.sched_getaffinity(0))
    seen = sum(
        (float(row["time"]) - float(before["time"])) * float(row["percent"]) / 100 * float(row["cores"])
        for before, row in pairwise(rows)
    )
    assert used > 0.95 and seen == pytest.approx(used, abs=0.15)


def test_pss_counts_shared_pages_once_and_an_orphan_stays_in_the_tree(rls):
    job = f"""
shared = b"x" * {128 * MIB}
reader, writer = os.pipe()
if not os.fork():
    for _ in range(3):
        if not os.fork():
            os.close(writer)
            os.read(reader, 1)
            os._exit(0)
    await_rows(2)
    os._exit(0)
os.wait()
await_rows(1)
print(time.time())
await_rows(1)
await_rows(1, r"^0(\\t[^\\t\\n]+){{4}}\\t$")
"""
    # The job loads nothing of ours, and a preloaded sanitizer would add memory of its own.
    orphaned = float(rls(*SAMPLER, "--", *python(job), env={"LD_PRELOAD": ""}).stdout)
    row = next(row for row in rows_of(rls) if row["pss_bytes"] and float(row["time"]) > orphaned)
    assert 128 * MIB < int(row["pss_bytes"]) < 2 * 128 * MIB
    assert 4 * 128 * MIB < int(row["memory_bytes"]) < int(row["memory_limit_bytes"])


def test_the_share_is_of_the_cores_that_the_job_may_use(rls):
    rls("taskset", "-c", min(os.sched_getaffinity(0)), *SAMPLER, "--", *python("await_rows(1)"))
    assert 0 < float(rows_of(rls)[0]["cores"]) <= 1


def test_the_command_keeps_its_streams_and_status(rls):
    assert rls(*SAMPLER, "sh", "-c", "cat; exit 7", input="in", status=7).stdout == "in"
    rls(*SAMPLER, "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert sorted(os.listdir(rls.folder / "out")) == ["utilization_0.tsv", "utilization_1.tsv"]


def test_rls_prof_samples_all_but_the_baseline(rls):
    job = python("os.environ['RLS_RECORD_MODE'] == 'off' or await_rows(1)")
    rls("rls-prof", "-q", "-o", "out", "--mode", "off,sample", *job)
    assert {row["run"] for row in rows_of(rls)} == {"out/config_sample_repetition_01"}
    assert "rls-utilization" not in {row["format"] for row in rls.table("runs", "out")}
    rls("rls-prof", "-q", "-o", "bare", "--no-utilization", "sleep", "0.1")
    assert not list((rls.folder / "bare").rglob("*.tsv"))


@pytest.mark.parametrize("ending", ["exit", "kill the group", "kill the command line"])
def test_the_sampler_ends_with_the_job(start, ending):
    process = start(*SAMPLER, "sh", "-c", "echo ready; exec cat")
    sampler = eventually(
        lambda: [pid for pid, name in living_children(process.pid).items() if name == "rls-util-sample"]
    )[0]
    if ending != "exit":
        (os.killpg if ending == "kill the group" else os.kill)(process.pid, signal.SIGKILL)
    process.communicate(timeout=60)  # the sampler holds standard error
    eventually(lambda: not state_of(sampler))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["true"], 2, "--rlscope-directory"),
        (["-o", "out"], 2, "either"),
        (["-o", "out", "-p", "1", "true"], 2, "either"),
        (["-o", "out", "--rlscope-util-sample-frequency-sec", "0.01", "true"], 2, "from 0.1"),
        (["-o", "out", "--skip-smi-check", "-p", "2147483647"], 1, "no process 2147483647"),
        (["--kill"], 0, "ends with its job"),
    ],
)
def test_usage(rls, words, status, message):
    assert message in rls("rls-util-sampler", *words, status=status).stderr
    assert os.listdir(rls.folder) == []


def gpus(rls):
    keys = ("uuid", "percent", "memory_bytes", "memory_limit_bytes", "watts")
    return {
        row["device"]: (row["uuid"], *(float(row[key]) if row[key] else None for key in keys[1:]))
        for row in rls.table("utilization", "out")
        if row["device"] != "CPU"
    }


def doubles(rls, role, smi="exit 1"):
    (rls.folder / "bin").mkdir()
    (rls.folder / "bin" / "nvidia-smi").write_text(f"#!/bin/sh\n{smi}\n")
    (rls.folder / "bin" / "nvidia-smi").chmod(0o755)
    path = f"{rls.folder / 'bin'}:{rls.env['PATH']}"
    return {"LD_LIBRARY_PATH": str(rls.bin.parent / "tests" / "nvml"), "NVML_DOUBLE": role, "PATH": path}


@pytest.mark.parametrize(("role", "reserved"), [("", 0), ("old-driver", GIB)])
def test_nvml_keeps_like_gpus_apart_and_the_unsupported_unknown(rls, role, reserved):
    rls(*SAMPLER, "--", *python("await_rows(1)"), env=doubles(rls, role))
    assert gpus(rls) == {
        "GPU 0 (NVIDIA A100)": ("GPU-0", 0, reserved, 40 * GIB, 40),
        "GPU 1 (NVIDIA A100)": ("GPU-1", 87, 5 * GIB + reserved, 40 * GIB, 250.5),
        "GPU 2 (NVIDIA A100)": ("GPU-2", None, 10 * GIB + reserved, 40 * GIB, None),
        "GPU 4": ("", None, None, None, None),
    }


def test_without_nvml_nvidia_smi_is_asked(rls):
    smi = """
test "$1" = --query-gpu=index,utilization.gpu,memory.used,memory.total,power.draw,uuid,name || exit 2
test "$2" = --format=csv,noheader,nounits || exit 2
cat <<END
WARNING: infoROM is corrupted at gpu 0000:00:04.0
0, [N/A], 512, 1024, [Unknown Error], GPU-a, Tesla T4
1, [Not Supported], 256, 1024, N/A, GPU-b, Tesla T4
2, 37, 128, 1024, 68.12, GPU-c, Odd, Name
END"""
    rls(
        *SAMPLER, "--", *python("while not count('GPU-c'): await_rows(1)"), env=doubles(rls, "no-driver", smi)
    )
    assert gpus(rls) == {
        "GPU 0 (Tesla T4)": ("GPU-a", None, 512 * MIB, GIB, None),
        "GPU 1 (Tesla T4)": ("GPU-b", None, 256 * MIB, GIB, None),
        "GPU 2 (Odd, Name)": ("GPU-c", 37, 128 * MIB, GIB, 68.12),
    }


def test_a_hanging_nvidia_smi_stops_nothing_and_is_ended(rls):
    job = python("while not os.path.exists('pid'): await_rows(1)\nawait_rows(2)")
    rls(*SAMPLER, "--", *job, env=doubles(rls, "no-driver", "echo $$ > new; mv new pid; exec sleep 200"))
    assert gpus(rls) == {}
    eventually(lambda: not state_of(int((rls.folder / "pid").read_text())))


def test_a_hanging_driver_does_not_hold_rls_prof(rls):
    hanging = doubles(rls, "hang") | {"RLS_TEST_DRIVER_PATIENCE_NS": "300000000"}
    done = rls("rls-prof", "-q", "sh", "-c", "exit 3", env=hanging, status=3)
    assert "the GPU driver does not answer" in done.stderr
    await_no_collector(rls.folder)
    done = rls(*SAMPLER, "sh", "-c", "exit 3", env=hanging, status=3)
    assert "was killed" in done.stderr


def save_log(rls, lines, name="utilization_0.tsv", pack=bytes):
    (rls.folder / "out").mkdir()
    text = "rls-utilization\t1\tnode\ndevice\tCPU\t\t4\t1000\n" + "".join(lines)
    (rls.folder / "out" / name).write_bytes(pack(text.encode()))


def test_two_days_keep_their_mean_and_their_peak_in_few_rows(rls):
    count = 2 * 86400 * 2
    lines = (
        f"0\t{1_700_000_000_000_000 + i * 500_000}\t{80 * (i % 2) if i < count / 2 else 10}"
        f"\t{900 if i == 12345 else 100}\t{50 if i % 20 == 0 else ''}\t\n"
        for i in range(count)
    )
    save_log(rls, lines, "utilization_0.tsv.gz", lambda data: gzip.compress(data, 1))
    rows = rows_of(rls)
    assert 1024 <= len(rows) <= 2048
    percents = [float(row["percent"]) for row in rows]
    assert percents == [40] * (len(rows) // 2) + [10] * (len(rows) // 2)
    assert sorted(row["memory_bytes"] for row in rows)[-2:] == ["100", "900"]
    assert {(row["machine"], row["pss_bytes"], row["watts"]) for row in rows} == {("node", "50", "")}
    assert float(rows[-1]["time"]) == 1_700_000_000 + (count - 1) / 2


def test_damaged_lines_are_dropped_and_named(rls):
    bad = ["7\t2\t1\t1\t\t\n", "0\t3\tx\t1\t\t\n", "0\t\t1\t1\t\t\n", "0\t1e30\t1\t1\t\t\n", "0\t5\n"]
    save_log(rls, ["0\t1\t25\t1\t\t\r\n", "\n", *bad, "0\t9\t75\t1\t\t\n", "0\t10\t5"])
    assert [float(row["percent"]) for row in rows_of(rls)] == [25, 75]
    problems = {row["kind"]: (row["place"], row["count"]) for row in rls.table("problems", "out")}
    assert problems == {"bad-sample": ("line 5", "5"), "truncated": ("", "1")}
