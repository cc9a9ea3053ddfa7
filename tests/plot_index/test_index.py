"""rls-index: refreshing, replacing and merging."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from traces import note, op, save, save_run, save_trace, total_by

INDEX = "plot_index.db"


def runs(rls, *words):
    return [row["run"] for row in rls.table("runs", *words)]


def add(rls, *names):
    for name in names:
        save_trace(rls.folder / f"out/{name}.json", [note(name, 0, 10), op(2, 5)])


def sql(path, query):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query).fetchall()


def test_only_what_changed_is_read(rls):
    add(rls, "a", "b", "c")
    save(rls.folder / "out/settings.json", {"lr": 0.1})
    assert "3 files read, 1 file passed over" in rls("rls-index", "out").stderr
    before = (rls.folder / INDEX).read_bytes()
    assert "read" not in rls("rls-index", "out").stderr
    assert (rls.folder / INDEX).read_bytes() == before

    save_trace(rls.folder / "out/a.json", [note("new", 0, 99)])
    (rls.folder / "out/b.json").unlink()
    add(rls, "d")
    assert (
        rls("rls-index", "--dry-run", "out").stdout
        == "refresh out/a.json\nforget out/b.json\nadd out/d.json\n"
    )
    assert (rls.folder / INDEX).read_bytes() == before
    assert "2 files read, 1 file unchanged, 1 file forgotten" in rls("rls-index").stderr
    assert total_by(rls.table("breakdown"), "operation") == {"new": 99, "c": 10, "d": 10}
    assert sorted(path.name for path in rls.folder.iterdir()) == ["out", INDEX]


def test_other_paths_are_left_alone(rls):
    add(rls, "a")
    save_run(rls.folder / "out2", 5)
    rls("rls-index", "out", "out2")
    shutil.rmtree(rls.folder / "out2")
    rls("rls-index", "out")
    assert "out2: cannot open" in rls("rls-index", "out2", status=1).stderr
    assert runs(rls) == ["a", "out2"]


def test_a_part_of_several_files_is_refreshed_whole(rls):
    save_run(rls.folder / "run", 5, process="x")
    rls("rls-index", "run")
    rls("rls-index", save_run(rls.folder / "run", 7, process="y"))
    assert total_by(rls.table("breakdown"), "process") == {"x": 5, "y": 7}


def test_a_dry_run_writes_nothing(rls):
    add(rls, "a")
    rls("rls-index", "--dry-run", "--replace", "out")
    assert [path.name for path in rls.folder.iterdir()] == ["out"]


def test_replace_and_recover(rls):
    add(rls, "a", "b", "c")
    rls("rls-index", "out/a.json")
    assert "no backup" in rls("rls-index", "--recover", status=1).stderr
    rls("rls-index", "--replace", "out/b.json")
    assert f"{INDEX}.bak.2" in rls("rls-index", "--replace", "out/c.json").stderr
    assert "not replaced" in rls("rls-index", "--replace", "missing", status=1).stderr
    assert runs(rls) == ["c"]
    for wanted in ("b", "a"):
        rls("rls-index", "--recover")
        assert runs(rls) == [wanted]


def test_an_index_is_an_input(rls):
    add(rls, "a", "b")
    rls("rls-index", "out/a.json", "--index", "one.db")
    rls("rls-index", "out/b.json", env={"RLS_INDEX": "deep/two.db"})
    wanted = {name: rls.table(name, "out") for name in ("runs", "breakdown", "operations", "artifacts")}
    shutil.rmtree(rls.folder / "out")
    rls("rls-index", "one.db", "deep/two.db", "one.db")
    assert {name: rls.table(name) for name in wanted} == wanted
    assert runs(rls, "one.db") == ["a"]


def test_the_views_equal_the_tables(rls):
    add(rls, "a")
    save(rls.folder / "out/experiment_config.json", {'x"; DROP TABLE parts; --': "it's", "lr": 0.5})
    rls("rls-index", "out")
    with closing(sqlite3.connect(rls.folder / INDEX)) as db:
        for name in ("runs", "breakdown"):
            cursor = db.execute(f"SELECT * FROM {name}")
            table = rls.table(name)
            assert [column[0] for column in cursor.description] == list(table[0])
            for stored, printed in zip(cursor, table, strict=True):
                for value, text in zip(stored, printed.values(), strict=True):
                    assert value == (float(text) if isinstance(value, int | float) else text or None)


def test_bad_inputs_are_named_and_the_rest_is_indexed(rls):
    add(rls, "good")
    (rls.folder / "out/empty.pt.trace.json").write_text("")
    (rls.folder / "out/broken.json.gz").write_bytes(b"\x1f\x8b" + b"\xff" * 50)
    (rls.folder / "notes.txt").write_text("hello")
    message = rls("rls-index", "out", "notes.txt", "missing", status=1).stderr
    for wanted in (
        "empty.pt.trace.json: the file is empty",
        "broken.json.gz: the gzip data is damaged",
        "notes.txt: is empty, or no trace",
        "missing: cannot open: No such file",
    ):
        assert wanted in message
    assert runs(rls) == ["good"]
    assert [row["kind"] for row in rls.table("problems")] == ["unusable"] * 2


def test_loops_pipes_and_links_do_no_harm(rls):
    add(rls, "run/a")
    (rls.folder / "out/run/loop").symlink_to("..")
    (rls.folder / "out/latest").symlink_to("run")
    (rls.folder / "out/dangling").symlink_to("nowhere")
    os.mkfifo(rls.folder / "out/pipe.json")
    assert [row["path"] for row in rls.table("artifacts", "out")] == [str(rls.folder / "out/run/a.json")]
    assert "neither a file nor a folder" in rls("rls-index", "out/pipe.json", status=1).stderr


def test_an_empty_index_says_what_to_do(rls):
    assert "rls-prof" in rls("rls-report", status=1).stderr
    assert "found no run" in rls("rls-index", ".", status=1).stderr
    assert "rls-index out" in rls("rls-report", status=1).stderr


@pytest.mark.parametrize("kind", ["text", "foreign", "newer"])
def test_a_file_that_is_not_our_index_is_refused_and_kept(rls, kind):
    add(rls, "a")
    path = rls.folder / INDEX
    if kind == "text":
        path.write_text("my notes\n" * 100)
    elif kind == "foreign":
        sql(path, "CREATE TABLE mine(x)")
    else:
        rls("rls-index", "out")
        sql(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    cause = {"text": "no rls index", "foreign": "another program's", "newer": "version 99"}[kind]
    for command in (["rls-index", "out"], ["rls-report"]):
        assert cause in rls(*command, status=1).stderr
    assert path.read_bytes() == before
    rls("rls-index", "--replace", "out")
    assert (rls.folder / f"{INDEX}.bak.1").read_bytes() == before


@pytest.mark.parametrize("command", ["rls-index", "rls-export", "rls-plot", "rls-prof", "rls-report"])
def test_help_version_and_usage(rls, command):
    assert f"\n  {command}" in rls(command, "--help").stdout.split("Example")[1]
    assert rls(command, "--version").stdout.startswith(f"{command} 0.")
    assert "--help" in rls(command, "--no-such-flag", status=2).stderr
