"""Traces that were moved, copied or linked are indexed once."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from test_upgrades import load
from traces import note, save, save_run, save_trace

INDEX = "plot_index.db"
RUNS = ["a", "b", "c"]


def fill(out, length=10):
    save_trace(out / "a.json", [note("step", 0, length)])
    save_trace(out / "sub/b.json", [note("step", 0, 2 * length)])
    save_run(out / "c", 3 * length)
    save(out / "experiment_config.json", {"seed": length})


@pytest.fixture
def project(rls):
    """Commands run in "old", which holds out/ and its index."""
    top, rls.folder = rls.folder, rls.folder / "old"
    fill(rls.folder / "out")
    rls("rls-index", "out")
    return top


def runs(rls, *words):
    return [row["run"] for row in rls.table("runs", *words)]


def copy(source, target):
    """As cp -r does, it gives the files new times."""
    shutil.copytree(source, target, copy_function=shutil.copy)


@pytest.mark.parametrize("words", [["out"], ["."], ["out/sub"], []])
@pytest.mark.parametrize("carry", [shutil.move, copy])
def test_a_folder_moved_or_copied_with_its_index(rls, project, carry, words):
    rls.folder = project / "deeper/new"
    rls.folder.parent.mkdir()
    carry(project / "old", rls.folder)
    assert f"{project}/old/out is now {rls.folder}/out" in rls("rls-index", *words).stderr
    assert runs(rls) == RUNS
    assert "is now" not in rls("rls-index").stderr
    assert [row["seed"] for row in rls.table("runs")] == ["10"] * 3
    assert float(rls.table("runs", "--where", "run=a", "--to", "4us")[0]["wall_seconds"]) == 4e-6


def test_a_move_reads_nothing_again_and_a_dry_run_writes_nothing(rls, project):
    rls.folder = shutil.move(project / "old", project / "new")
    before = (rls.folder / INDEX).read_bytes()
    assert rls("rls-index", "--dry-run", "out").stdout == ""
    assert (rls.folder / INDEX).read_bytes() == before
    assert "rls-index: 4 files unchanged;" in rls("rls-index", "out").stderr


@pytest.mark.parametrize("index", ["out/inside.db", "indexes/beside.db"])
def test_the_index_may_lie_anywhere_in_the_copied_folder(rls, project, index):
    rls("rls-index", "--index", index, "out")
    rls.folder = project / "new"
    copy(project / "old", rls.folder)
    (rls.folder / "out/sub/b.json").unlink()
    rls("rls-index", "--index", index, "out")
    assert runs(rls, "--index", index) == ["a", "c"]


@pytest.mark.parametrize("words", [["runs/first"], ["runs"]])
def test_traces_renamed_while_the_index_stays(rls, project, words):
    (rls.folder / "runs").mkdir()
    shutil.move(rls.folder / "out", rls.folder / "runs/first")
    rls("rls-index", *words)
    rls("rls-index")
    assert runs(rls) == RUNS


def test_folders_whose_files_look_alike_are_renamed_together(rls):
    for name in ("x", "y"):
        os.utime(save_trace(rls.folder / f"old/{name}/t.json", [note("step", 0, 1)]), (1, 1))
    rls("rls-index", "old/x", "old/y")
    shutil.move(rls.folder / "old", rls.folder / "new")
    rls("rls-index", "new")
    rls("rls-index")
    assert runs(rls) == ["x/t", "y/t"]


def test_traces_moved_away_and_linked_back(rls, project):
    shutil.move(rls.folder / "out", project / "big-disk")
    (rls.folder / "out").symlink_to(project / "big-disk")
    for words in (["out"], [], ["."], ["out"], [".", "out"], []):
        rls("rls-index", *words)
        assert runs(rls) == RUNS, words


def test_the_index_reached_through_a_link(rls, project):
    rls.folder = project / "link"
    rls.folder.symlink_to("old")
    assert "is now" not in rls("rls-index", "--index", rls.folder / INDEX, rls.folder / "out").stderr
    assert runs(rls) == RUNS


def test_an_index_moved_alone_keeps_its_runs_beside_others_of_the_same_names(rls, project):
    rls.folder = project / "other"
    fill(rls.folder / "out", 1000)
    shutil.move(project / "old" / INDEX, rls.folder)
    shutil.rmtree(project / "old")
    rls("rls-index", "out")
    assert sorted(row["seed"] for row in rls.table("runs")) == ["10"] * 3 + ["1000"] * 3


def test_a_copy_of_the_traces_alone_is_another_run(rls, project):
    shutil.copytree(rls.folder / "out", rls.folder / "again")
    rls("rls-index", "again")
    assert len(runs(rls)) == 6


def test_an_index_that_holds_the_old_and_the_new_path_is_mended(rls, project):
    shutil.copytree(rls.folder / "out", rls.folder / "again")
    rls("rls-index", "again")
    shutil.rmtree(rls.folder / "out")
    rls("rls-index", "again")
    rls("rls-index")
    assert runs(rls) == RUNS


def test_a_version_1_index_does_not_say_where_it_lay(rls):
    load(rls.folder / INDEX, "index-v1.sql")
    with closing(sqlite3.connect(rls.folder / INDEX)) as db:
        for path, stamp in db.execute("SELECT path, stamp FROM files"):
            file = rls.folder / path.removeprefix("/experiments/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(" " * int(stamp.split(":")[1]))
    save_trace(rls.folder / "new.json", [note("step", 0, 1)])
    assert "is now" in rls("rls-index", "--dry-run", "new.json").stderr
    assert f"/experiments/out is now {rls.folder}/out" in rls("rls-index", "new.json").stderr
    assert len(runs(rls)) == 3


@pytest.mark.parametrize("length", [20, 1000])
def test_an_index_moved_alone_takes_no_look_alike_for_traces_that_are_still_there(rls, project, length):
    """With a length of 20, every file has the size of its namesake."""
    rls.folder = project / "other"
    fill(rls.folder / "out", length)
    shutil.move(project / "old" / INDEX, rls.folder)
    assert "is now" not in rls("rls-index", "out").stderr
    assert sorted(int(row["seed"]) for row in rls.table("runs")) == [10] * 3 + [length] * 3


def test_a_lost_path_names_the_remedy(rls, project):
    shutil.rmtree(rls.folder / "out")
    assert "--replace" in rls("rls-index", status=1).stderr
