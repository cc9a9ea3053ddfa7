"""Indexes an XPlane of five million events, against merely parsing it with Python's protobuf."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import BIN, PEER_PYTHON, ROOT, cells, duration

sys.path.insert(0, str(ROOT / "tests" / "plot_index"))
from protos import message

LINES, EVENTS = 100, 50_000

PEER = """
import sys
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
file = descriptor_pb2.FileDescriptorProto(name="x", syntax="proto3")
for name, fields in dict(Stat={1: 3, 4: 3, 5: 9}, Event={1: 3, 2: 3, 3: 3, 4: "Stat"},
                         Line={2: 9, 3: 3, 4: "Event"}, Plane={2: 9, 3: "Line"}, Space={1: "Plane"}).items():
    kind = file.message_type.add(name=name)
    for number, type in fields.items():
        how = dict(type=11, type_name=type, label=3) if isinstance(type, str) else dict(type=type, label=1)
        kind.field.add(name=f"f{number}", number=number, **how)
pool = descriptor_pool.Default()
pool.Add(file)
space = message_factory.GetMessageClass(pool.FindMessageTypeByName("Space"))
space.FromString(open(sys.argv[1], "rb").read())
"""


def write_space(path):
    stats = [message(f1=1, f4=123456), message(f1=2, f5="regs:32 shm:0 grid:64,1,1")]
    events = message(
        f4=[message(f1=i % 200 + 1, f2=(i + 1) * 10**7, f3=7 * 10**6, f4=stats) for i in range(EVENTS)]
    )
    lines = [message(f2=f"Stream #{i}", f3=i * EVENTS * 10**4) + events for i in range(LINES)]
    names = [message(f1=i, f2=message(f2=f"kernel_{i}")) for i in range(1, 201)]
    kinds = [message(f1=i, f2=message(f2=name)) for i, name in ((1, "correlation_id"), (2, "kernel_details"))]
    path.write_bytes(message(f1=message(f2="/device:GPU:0", f3=lines, f4=names, f5=kinds)))


def measure(*command):
    """Seconds of CPU, and those with the peak memory as text."""
    # A child's peak memory starts from its parent's, so this process stays small.
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    assert status == 0, command[0]
    seconds = usage.ru_utime + usage.ru_stime
    return seconds, f"{duration(seconds)} of CPU, {usage.ru_maxrss / 1024:,.0f} MB"


if __name__ == "__main__" and len(sys.argv) > 1:
    write_space(Path(sys.argv[1]))
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/host.xplane.pb"
        subprocess.run([sys.executable, __file__, trace], check=True)
        ours, our_text = measure(BIN / "rls-index", trace, "--index", f"{folder}/index.db")
        peer, peer_text = measure(PEER_PYTHON, "-c", PEER, trace)
        work = f"Index a {os.path.getsize(trace) / 1e6:.0f} MB XPlane"
    cells(work, our_text, "Python's protobuf, parsing alone", peer_text, f"{peer / ours:.1f}×", "")
