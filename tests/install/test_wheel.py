"""`pip install git+file://` and the self-contained wheel, which share one compilation of the last commit."""

import csv
import os
import re
import socket
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, Rls
from install.installed import WITHOUT_CHECKOUT, Installed, check_main_job, check_package

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.environ.get("RLS_SANITIZE") == "1", reason="does not use this build"),
]

PYTHON = "/opt/python/bin/python"
SHOW_PLUGIN = "import os; print(os.environ['CUDA_INJECTION64_PATH'])"
FONTS = ["--ro-bind", "/usr/share/fonts/truetype/dejavu", "/usr/share/fonts/dejavu"]


@pytest.fixture(scope="module")
def plain_wheel(tmp_path_factory):
    run = Rls(tmp_path_factory.mktemp("plain"))
    run(sys.executable, "-m", "pip", "wheel", f"git+{ROOT.as_uri()}")
    (path,) = run.folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def wheel(plain_wheel):
    return Path(Rls(plain_wheel.parent)(ROOT / "cmake/wheel.sh", "repaired", plain_wheel).stdout.strip())


def install_in_venv(rls, wheel):
    rls(sys.executable, "-m", "venv", "--without-pip", "venv")
    rls(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--no-index", wheel)
    return Installed(rls.folder, rls.folder / "venv", WITHOUT_CHECKOUT)


@pytest.fixture(scope="module")
def bare_machine(wheel, tmp_path_factory):
    """Mounts of glibc, a Python that needs nothing else, and a home in which the wheel is installed."""
    home = tmp_path_factory.mktemp("home")
    mounts = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", home, home]
    mounts += ["--ro-bind", ROOT / "build/python3.10", "/opt/python"]
    mounts += ["--setenv", "PYTHONUSERBASE", home / ".local"]
    for path in Rls(home)("dpkg-query", "--listfiles", "libc6").stdout.splitlines():
        if re.search(r"\.so\.\d+$", path):
            mounts += ["--ro-bind", path, path]
    run = Installed(home, home / ".local", [*mounts, "--ro-bind", wheel, wheel])
    run(PYTHON, "-m", "pip", "install", "--user", "--no-index", wheel)
    return run.prefix, mounts


@pytest.fixture
def bare(rls, bare_machine):
    prefix, mounts = bare_machine
    return Installed(rls.folder, prefix, list(mounts))


def test_pip_builds_the_package_and_all_commands_from_git(rls, plain_wheel):
    run = install_in_venv(rls, plain_wheel)
    built = {path.name for path in (BUILD / "bin").glob("rls-*") if "example" not in path.name}
    assert built and {path.name for path in (run.prefix / "bin").glob("rls-*")} == built
    python = run.prefix / "bin/python"
    path, version = run(python, "-c", "import rlscope as r; print(r.__file__, r.__version__)").stdout.split()
    assert "site-packages" in path and Path(path).with_name("py.typed").exists()
    assert all((Path(path).parents[1] / name).exists() for name in ("rlscope.pth", "_rlscope_start.py"))
    assert version in run("rls-prof", "--version").stdout
    check_main_job(run, python)
    check_package(run, python)
    # A conda environment has its own GLib and cairo in lib/, which the commands were not built against.
    assert "PATH)" not in rls("readelf", "--dynamic", run.prefix / "bin/rls-plot").stdout


def test_the_wheel_needs_only_glibc_and_a_font(bare):
    for name in ("libcairo.so.2", "libpango-1.0.so.0", "libglib-2.0.so.0", "libX11.so.6"):
        assert "No such file" in bare(PYTHON, "-c", f"import ctypes; ctypes.CDLL('{name}')", status=1).stderr
    assert {path.read_bytes()[:4] for path in (bare.prefix / "bin").iterdir()} == {b"\x7fELF"}
    bare.mounts += FONTS
    check_main_job(bare, PYTHON)
    check_package(bare, PYTHON)


def test_without_a_font_only_drawing_fails(bare):
    job = bare("rls-prof", "-o", "out", "--", PYTHON, "-c", "import rlscope\nwith rlscope.operation('a'): 0")
    assert "no font is installed" in job.stderr and (bare.folder / "out/rls-summary.txt").exists()
    bare("rls-index", "out")
    (message,) = bare("rls-plot", "breakdown", "--out", "fig.png", status=1).stderr.splitlines()
    assert "no font is installed" in message and "fonts-inter" in message
    assert "a" in {row["operation"] for row in bare.table("breakdown")}
    bare("rls-report", "--summary", "--xlsx", "summary.xlsx", "--json", "tables.json")

    remedy = re.search(r"~/(\S+)", message)[1]
    bare.mounts += ["--ro-bind", FONTS[1], "/opt/home/" + remedy]
    assert bare("rls-plot", "breakdown", "--out", "fig.png", env={"HOME": "/opt/home"}).stderr == ""


def test_a_job_gets_one_recorder_and_little_else(bare):
    plugin = bare.prefix / "lib/librlscope-cuda.so"
    assert bare("rls-prof", "-q", "-o", "a", PYTHON, "-c", SHOW_PLUGIN).stdout == f"{plugin}\n"
    script = f"import ctypes, rlscope; ctypes.CDLL('{plugin}'); print(open('/proc/self/maps').read())"
    for launcher in ([], ["rls-prof", "-q", "-o", "b"]):
        paths = set(
            re.findall(f"{re.escape(str(bare.prefix))}.*", bare(*launcher, PYTHON, "-c", script).stdout)
        )
        names = sorted(re.sub(r"-\w{8}\..*", "", Path(path).name) for path in paths)
        assert names == ["_core.abi3.so", "librlscope-cuda.so", "librlscope.so.0"]


def test_s3_uses_the_libcurl_and_openssl_of_the_host(bare):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        env = {
            "AWS_ENDPOINT_URL": f"https://127.0.0.1:{deaf.getsockname()[1]}",
            "AWS_ACCESS_KEY_ID": "id",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_MAX_ATTEMPTS": "1",
        }
        words = ["rls-report", "s3://bucket/trace.json"]
        assert "needs libcurl (the package libcurl4)" in bare(*words, env=env, status=1).stderr
        bare.mounts = WITHOUT_CHECKOUT
        log = bare(*words, env=env | {"LD_DEBUG": "bindings"}, status=1).stderr
    providers = set(re.findall(r"file \S+/libssl\.so\S* .* to \S+/(libcrypto\S+)", log))
    assert providers == {"libcrypto.so.3"}


def test_every_library_has_its_notice(wheel):
    root = zipfile.Path(wheel)
    (metadata,) = (path for path in root.iterdir() if path.name.endswith(".dist-info"))
    notices = metadata / "licenses/third-party"
    rows = csv.DictReader((notices / "libraries.tsv").read_text().splitlines(), delimiter="\t")
    texts = {row["library"]: (notices / row["notice"]).read_text(encoding="utf-8") for row in rows}
    libraries = {
        Path(name).name for name in root.root.namelist() if re.search(r"/lib(?!rlscope)[^/]*\.so", name)
    }
    assert set(texts) == libraries | {"libstdc++.so.6"}
    assert "Mozilla Public License" in next(
        text for name, text in texts.items() if name.startswith("libcairo-")
    )
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in (notices / "common-licenses/LGPL-2.1").read_text()
