"""repair_wheel.py WHEEL FOLDER: writes the wheel again with the libraries it needs, and prints its path."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from auditwheel import main as auditwheel
from auditwheel import policy
from auditwheel.libc import Libc
from auditwheel.wheeltools import InWheelCtx

# In the environment's prefix. The commands can find it by a relative path, as they cannot site-packages.
LIBRARIES = "lib/rls/libs"
GLIBC = {"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1"}
# The CUPTI plug-in holds its demangler.
LINKED_STATICALLY = ["libstdc++.so.6"]
COMMON_LICENCES = Path("/usr/share/common-licenses")


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def graft(wheel: Path, scratch: Path) -> Path:
    """manylinux counts on the host for GLib, X11, expat and zlib, which containers and compute nodes lack.

    auditwheel has no option to graft those too, so its list is replaced. That is why its version is pinned.
    """
    policies = json.loads(policy._POLICY_JSON_MAP[Libc.GLIBC].read_text())
    for entry in policies:
        entry["lib_whitelist"] = sorted(GLIBC.intersection(entry["lib_whitelist"]))
    policy._POLICY_JSON_MAP[Libc.GLIBC] = scratch / "policy.json"
    policy._POLICY_JSON_MAP[Libc.GLIBC].write_text(json.dumps(policies))

    suffix = f"-{wheel.name.split('-')[1]}.data/data/{LIBRARIES}"
    sys.argv[1:] = ["repair", f"--lib-sdir={suffix}", f"--wheel-dir={scratch}", "-z0", str(wheel)]
    if auditwheel.main():
        sys.exit(f"{wheel}: auditwheel could not repair it")
    (grafted,) = scratch.glob("*.whl")
    return grafted


def complete_package(package: Path, libraries: Path) -> None:
    """No relative path leads from site-packages to the prefix either, so the package gets its own copies."""
    for binary in list(package.glob("*.so*")):
        run("patchelf", "--set-rpath", "$ORIGIN", binary)
        for name in run("patchelf", "--print-needed", binary).split():
            if (libraries / name).exists():
                shutil.copy(libraries / name, package)


def hide_openssl(libraries: Path, scratch: Path) -> None:
    """Renames the symbols of the libcrypto that libxlsxwriter brings.

    The host's libcurl and libssl, loaded later, would otherwise bind partly to it and partly to their own.
    """
    renames = scratch / "renames"
    for crypto in libraries.glob("libcrypto-*"):
        symbols = re.findall(r" [^A] (\w+)", run("nm", "--dynamic", "--defined-only", crypto))
        renames.write_text("".join(f"{name} rls_{name}\n" for name in symbols))
        for library in libraries.iterdir():
            if library == crypto or crypto.name in run("patchelf", "--print-needed", library).split():
                run("patchelf", "--rename-dynamic-symbols", renames, library)


def find_package(library: str) -> str:
    """The system's package that a library came from, before auditwheel added a hash to its name."""
    original = re.sub(r"-[0-9a-f]{8}\.", ".", library, count=1)
    architecture = run("gcc", "-print-multiarch").strip()
    return run("dpkg-query", "--search", f"*/lib/{architecture}/{original}").split(": ")[0]


def add_notices(folder: Path, libraries: list[str]) -> None:
    folder.mkdir(parents=True)
    lines = ["library\tnotice\tsource package\tversion\n"]
    for library in sorted(libraries):
        fields = "${Package} ${source:Package} ${source:Version}"
        package, source, version = run("dpkg-query", "-Wf", fields, find_package(library)).split()
        notice = Path(shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt"))
        lines.append(f"{library}\t{notice.name}\t{source}\t{version}\n")
    (folder / "libraries.tsv").write_text("".join(lines))
    # The notices refer to these for the full texts.
    shutil.copytree(COMMON_LICENCES, folder / COMMON_LICENCES.name)


def repair(wheel: Path, folder: Path, scratch: Path) -> Path:
    grafted = graft(wheel, scratch)
    folder.mkdir(parents=True, exist_ok=True)
    with InWheelCtx(grafted, folder / grafted.name) as unpacked:
        (libraries,) = unpacked.path.glob(f"*.data/data/{LIBRARIES}")
        (metadata,) = unpacked.path.glob("*.dist-info")
        complete_package(unpacked.path / "rlscope", libraries)
        hide_openssl(libraries, scratch)
        names = [library.name for library in libraries.iterdir()]
        add_notices(metadata / "licenses/third-party", names + LINKED_STATICALLY)
    return folder / grafted.name


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print(repair(Path(sys.argv[1]), Path(sys.argv[2]).absolute(), Path(temporary)))
