"""How rls-prof enters a Python that knows nothing of it."""

import json
import shutil
import sys

import pytest
from conftest import ROOT

VIEW = """
import json, sys
print(json.dumps([sys.path, sys.argv, getattr(sys.modules.get("sitecustomize"), "__file__", None)]))
"""


@pytest.mark.parametrize("own_path", ["", "custom", "custom:.:other"])
def test_the_job_sees_its_own_path_and_sitecustomize(job, own_path):
    job.write("custom/sitecustomize.py", "print('customised')")
    alone = job.alone(VIEW, "word", env={"PYTHONPATH": own_path})
    recorded = job(VIEW, "word", env={"PYTHONPATH": own_path})
    assert (recorded.stdout, recorded.stderr) == (alone.stdout, alone.stderr)
    assert recorded.stdout.count("customised") == bool(own_path)


def test_a_broken_sitecustomize_is_reported_as_usual(job):
    job.write("custom/sitecustomize.py", "import missing_module")
    alone, recorded = (run("print(1)", env={"PYTHONPATH": "custom"}) for run in (job.alone, job))
    assert "missing_module" in alone.stderr
    assert (recorded.stdout, recorded.stderr) == (alone.stdout, alone.stderr)


def test_start_up_imports_nothing_that_could_hide_a_module_of_the_script(job):
    script = "import sys; print(*sys.modules)"
    added = set(job(script).stdout.split()) - set(job.alone(script).stdout.split())
    assert {name for name in added if not name.startswith("rlscope")} <= {"__future__", "atexit", "types"}


def test_an_interpreter_without_the_package_records(job, rls):
    rls(sys.executable, "-m", "venv", "--without-pip", "bare")
    job.python = rls.folder / "bare" / "bin" / "python"
    assert "No module named 'rlscope'" in job.alone("import rlscope", status=1, env={"PYTHONPATH": ""}).stderr
    job("import rlscope\nwith rlscope.operation('work'): pass", env={"PYTHONPATH": ""})
    assert job.counts() == {"work": 1}


@pytest.fixture
def installed(job, rls):
    """An environment with a copy of the package in its site-packages, as pip leaves it."""
    rls(sys.executable, "-m", "venv", "--without-pip", "installed")
    job.python = rls.folder / "installed" / "bin" / "python"
    (packages,) = rls.folder.glob("installed/lib/python*/site-packages")
    shutil.copytree(rls.bin.parent / "python" / "rlscope", packages / "rlscope")
    for name in ("rlscope.pth", "_rlscope_start.py"):
        shutil.copy(ROOT / "capture" / "python" / name, packages)
    job.env["PYTHONPATH"] = ""


@pytest.mark.parametrize(
    ("path", "copy"),
    [("$PYTHONPATH", "supplied"), ("other", "installed"), ("custom:$PYTHONPATH", "installed")],
)
def test_an_installed_package_records_whatever_becomes_of_the_path(job, rls, installed, path, copy):
    job.write("custom/sitecustomize.py", "print('customised')")
    job.write("gymnasium/__init__.py", "from gymnasium.core import Env")
    job.write("gymnasium/core.py", "class Env:\n    def step(self): pass")
    job.write(
        "job.py", "import gymnasium, sys\ngymnasium.Env().step()\nprint(sys.modules['rlscope'].__file__)"
    )
    command = f"PYTHONPATH={path} exec {job.python} job.py"
    done = rls("rls-prof", "-q", "-o", "out", "sh", "-c", command, env=job.env)
    assert ("site-packages" in done.stdout, done.stderr) == (copy == "installed", "")
    assert done.stdout.count("customised") == ("custom" in path)
    assert job.counts() == {"simulation": 1}


def test_an_installed_package_is_not_loaded_without_a_recording(job, installed):
    assert "rlscope" not in job.alone("import sys; print(*sys.modules)").stdout


def test_without_an_extension_the_job_runs_on(job, rls):
    shutil.copytree(ROOT / "capture/python/rlscope", rls.folder / "copy/rlscope")
    variables = {"PYTHONPATH": "copy/rlscope/_boot", "RLS_RECORD_DIRECTORY": "out"}
    done = job.alone("print('trained'); raise SystemExit(7)", env=variables, status=7)
    assert done.stdout == "trained\n"
    assert done.stderr.count("\n") == 1 and "the job runs on unrecorded" in done.stderr


@pytest.mark.parametrize("version", ["2.7", "3.8"])
def test_an_old_python_runs_on(job, version):
    job.use_python(version)
    job.write("custom/sitecustomize.py", "import sys; sys.stdout.write('customised ')")
    alone, recorded = (run(VIEW, env={"PYTHONPATH": "custom"}) for run in (job.alone, job))
    assert recorded.stdout.replace(".pyc", ".py") == alone.stdout
    assert f"({version}." in recorded.stderr and "needs Python 3.10 or later" in recorded.stderr


@pytest.mark.parametrize("version", ["3.10", "3.14"])
def test_the_oldest_and_newest_pythons_record(job, version):
    job.use_python(version)
    script = """
        import json, rlscope, rlscope.api
        rlscope.set_phase("all")
        def step():
            with rlscope.operation("work"):
                pass
        step(), step()
        print(json.dumps([name for name in rlscope.__all__ if not getattr(rlscope, name)]))
    """
    done = job(script, mode="trace", launcher=["-MR", "job.py"])
    assert (json.loads(done.stdout), done.stderr) == ([], "")
    assert job.counts() == {"work": 2}
    assert job.counts("functions", "function") == {"step": 2}
