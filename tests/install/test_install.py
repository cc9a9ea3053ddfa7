"""cmake --install and the Debian package, used from outside the checkout."""

import os
import shutil
import sys

import pytest
from conftest import BUILD, ROOT, Rls
from install.installed import WITHOUT_CHECKOUT, Installed, check_main_job, check_package

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.environ.get("RLS_SANITIZE") == "1", reason="nobody installs this build"),
]


@pytest.fixture(scope="module", params=["cmake", "deb"])
def prefix(request, tmp_path_factory):
    run = Rls(tmp_path_factory.mktemp(request.param))
    if request.param == "cmake":
        run("cmake", "--install", BUILD, "--prefix", "usr")
    else:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        (package,) = (run.folder / "packed").glob("*.deb")
        depends = run("dpkg-deb", "--field", package, "Depends").stdout
        assert "libcairo2" in depends and "fonts-inter" in depends
        run("dpkg-deb", "--extract", package, ".")
        script = "import site; site.addsitedir('usr/lib/python3/dist-packages'); import rlscope"
        run(sys.executable, "-IS", "-c", script)
    return run.folder / "usr"


@pytest.fixture
def installed(rls, prefix):
    return Installed(rls.folder, prefix, WITHOUT_CHECKOUT)


def test_the_main_job(installed, prefix):
    python = os.path.realpath(sys.executable)
    check_main_job(installed, python)
    installed.env["PYTHONPATH"] = str(prefix / "lib/rls/python")
    check_package(installed, python)


def test_a_c_program_builds_with_pkg_config_and_with_cmake(installed, prefix):
    source = shutil.copy(ROOT / "examples/cartpole.c", installed.folder)
    (description,) = prefix.glob("**/rlscope.pc")
    flags = installed("pkg-config", "--cflags", "--libs", description).stdout.split()
    installed("cc", "-D_GNU_SOURCE", source, *flags, "-lm", "-o", "by-pkg-config")
    (installed.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(mine C)\nfind_package(rlscope 0.1 REQUIRED)\n"
        f"add_executable(mine {source})\ntarget_link_libraries(mine rlscope::rlscope m)\n"
    )
    installed("cmake", "-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}")
    installed("cmake", "--build", "built")
    installed("rls-prof", "-q", "-o", "out", "--", "built/mine")
    assert "simulation" in {row["operation"] for row in installed.table("breakdown", "out")}


def test_manuals_and_completion_have_the_options(installed, prefix):
    for command in (prefix / "bin").iterdir():
        page = installed("man", "--warnings", "-l", prefix / f"share/man/man1/{command.name}.1")
        assert "--version" in page.stdout and page.stderr == ""
    script = f"source {prefix}/share/bash-completion/completions/rls-index"
    script += "; COMP_WORDS=(rls-index --re); COMP_CWORD=1"
    assert (
        installed("bash", "-c", script + "; _rls_index; echo ${COMPREPLY[@]}").stdout
        == "--replace --recover\n"
    )
