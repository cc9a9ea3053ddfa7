"""The flame graph and the source of hot lines in rls-report --html."""

import re

import pytest
from report.pictures import write_page
from report.stack_studies import ROOT, library, play, write_agent
from report.studies import ODD_NAMES
from stack_traces import own, python, thread

SOURCE = [f"filler_{number} = {number}" for number in range(1, 31)]
SOURCE[9:11] = ["\tlast = deepcopy(settings)  # <b>slow</b></script>", "    total = sum(values)"]


def frame(page, name):
    return page.locator(f'.flame-rows button[aria-label^="{name}"]').first


def share_of_width(page, name):
    return frame(page, name).bounding_box()["width"] / page.locator(".flame-rows").bounding_box()["width"]


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel").split(",")[0]


def record(rls, path, lines=SOURCE):
    """A run that spent 70% in line 10 of the file and 30% in line 11, while the file held these lines."""
    stacks = {length: [python("step", str(path), line)] for length, line in ((700, 10), (300, 11))}
    trace = play([("op", length, "Python", stack) for length, stack in stacks.items()])
    trace.lines = {stack[0]: lines[stack[0][3] - 1] for stack in stacks.values()}
    trace.save(rls.folder / "in")
    return "in"


def write_source(path, lines=SOURCE):
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.slow
def test_a_click_zooms_and_back_returns(rls, visit):
    page = visit(write_agent(rls.folder / "in"))
    assert page.locator("figure.flame-figure svg").count() == 0
    assert share_of_width(page, "copy.deepcopy") == pytest.approx(0.28, abs=0.002)
    frame(page, "simulation").click()
    assert share_of_width(page, "copy.deepcopy") == pytest.approx(2.8 / 4.2, abs=0.002)
    assert frame(page, "update").count() == 0
    assert "Backend" not in page.locator(".flame-legend").inner_text()
    frame(page, "copy.deepcopy").click()
    assert share_of_width(page, "(garbage collection)") == pytest.approx(0.4 / 2.8, abs=0.002)
    page.get_by_role("button", name="Back", exact=True).click()
    assert share_of_width(page, "copy.deepcopy") == pytest.approx(2.8 / 4.2, abs=0.002)
    page.get_by_role("button", name="Reset").click()
    assert share_of_width(page, "update") == pytest.approx(0.3, abs=0.002)


@pytest.mark.slow
def test_a_search_counts_each_stack_once_and_knows_of_folded_frames(rls, visit):
    page = visit(write_agent(rls.folder / "in"))
    for text, status in {
        "DEEPCOPY": "Matches 2.80 s (28%)",
        "train.py:24": "Matches 2.30 s (23%)",
        "disk": "Matches 1.20 s (12%)",
        "OrderEnforcing": "No frame matches; 1.40 s (14%) with all frames",
        "(*": "No frame matches",
    }.items():
        page.get_by_label("Search the frames").fill(text)
        assert page.locator(".flame [role=status]").inner_text() == status
    page.get_by_label("Search the frames").fill("Adam.step")
    assert page.locator(".flame-rows .match").count() == 1


@pytest.mark.slow
def test_all_frames_shows_the_folded_ones_and_keeps_the_zoom(rls, visit):
    page = visit(write_agent(rls.folder / "in"))
    frame(page, "gymnasium.HopperEnv.step").click()
    assert frame(page, "gymnasium.OrderEnforcing.step").count() == 0
    page.get_by_label("All frames").check()
    assert share_of_width(page, "gymnasium.OrderEnforcing.step") == 1
    assert share_of_width(page, "mj_step") == pytest.approx(1.15 / 1.4, abs=0.002)


@pytest.mark.slow
def test_hover_and_focus_give_the_place_and_the_numbers_and_keys_move(rls, visit):
    page = visit(write_agent(rls.folder / "in"))
    frame(page, "Remember.step").hover()
    assert page.locator("#tip").inner_text() == "Remember.step\n/job/train.py:10\n2.80 s (28%) · Python"
    page.get_by_label("All frames").focus()
    for key, name in [
        ("Tab", "simulation"),
        ("ArrowRight", "update"),
        ("ArrowDown", "train.py:97"),
        ("ArrowDown", "update"),
    ]:
        page.keyboard.press(key)
        assert focused(page) == name
    assert re.search(r"train.py:65\s+1.50 s \(15%\)", page.locator(".flame-detail").inner_text())
    page.keyboard.press("Enter")
    assert share_of_width(page, "torch.Tensor.backward") == 1 and focused(page) == "update"
    page.keyboard.press("Escape")
    assert share_of_width(page, "logging") == pytest.approx(0.12, abs=0.002)
    page.keyboard.press("ArrowUp")
    assert focused(page) == "train.py:97"


@pytest.mark.slow
def test_other_threads_and_processes_can_be_chosen(rls, visit):
    loader = thread(1, "loader"), [("load", 300, "Python", [own("read", 5)])]
    play([("learn", 1000, "Python", [ROOT])], other_threads=[loader]).save(rls.folder / "in")
    play([("play", 200, "Python", [ROOT])], "worker 0", "main").save(rls.folder / "in")
    page = visit("in")
    for index, name in enumerate(["learn", "load", "play"]):
        page.get_by_label("Process and thread").select_option(index=index)
        assert page.locator(".flame-rows .operation").all_text_contents() == [f"{name}100%"]


@pytest.mark.slow
def test_on_a_phone_in_the_dark_labels_fit_and_names_stay_text(rls, visit):
    names = [*ODD_NAMES, '"><img src=x>', "k" * 300]
    stacks = [[python(name, f"/job/{name}.py", 1), library(name)] for name in names]
    play([("op", 100 + i, "Python", stack) for i, stack in enumerate(stacks)]).save(rls.folder / "in")
    page = visit("in", viewport={"width": 360, "height": 700}, has_touch=True, color_scheme="dark")
    frame(page, "</script>").tap()
    assert frame(page, "</script>").inner_text().startswith("</script> (script>.py:1)")
    assert page.locator("main img").count() == 0 and page.locator("script").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Reset").tap()
    assert page.locator(".flame-rows button").evaluate_all(
        "all => all.every(b => b.scrollWidth <= b.clientWidth)"
    )
    colour = page.locator(".flame-rows .library").first.evaluate("element => getComputedStyle(element).color")
    assert min(map(int, re.findall(r"\d+", colour))) > 200


@pytest.mark.slow
def test_without_the_script_the_picture_remains(rls, visit):
    write_agent(rls.folder / "in")
    (rls.folder / "look").mkdir()
    (rls.folder / "look/report.js").write_text("document.title = 'mine' // no line end")
    for page in (visit("in", java_script_enabled=False), visit("in", "--template", "look")):
        assert (
            page.locator("figure", has_text="Flame graph").locator("svg").get_by_text("copy.deepcopy").count()
            > 0
        )
    assert page.title() == "mine"


@pytest.mark.slow
def test_a_hot_line_shows_with_its_neighbours(rls, visit):
    page = visit(record(rls, write_source(rls.folder / "job.py")))
    (listing,) = page.locator("#source table").all()
    assert page.locator("#source h3").inner_text().split()[:2] == ["job.py:10", "step"]
    assert listing.locator("td").all_text_contents() == [line.expandtabs(4) for line in SOURCE[5:14]]
    assert listing.locator(".share").all_text_contents() == [""] * 4 + ["70%", "30%"] + [""] * 3
    assert listing.locator(".hot th").last.inner_text() == "10"
    page.locator('.flame-rows [aria-label*="job.py:11"]').click()
    assert page.locator(".flame-detail .hot td").text_content() == SOURCE[10]
    assert page.locator(".flame-detail td").count() == 9


@pytest.mark.slow
def test_a_line_that_has_moved_is_found_and_one_that_has_changed_is_not_shown(rls, visit):
    path = write_source(rls.folder / "job.py", ["import new"] * 50 + SOURCE)
    page = visit(record(rls, path))
    assert "now line 60" in page.locator("#source h3").inner_text()
    assert "deepcopy(settings)" in page.locator("#source .hot").inner_text()
    for lines in (SOURCE[:9] + SOURCE[11:], ["", "", *SOURCE, *SOURCE]):
        write_source(path, lines)
        page = visit("in")
        assert "job.py has changed since the run" in page.locator("#source").inner_text()
        frame(page, "step").click()
        assert "has changed" in page.locator(".flame-detail").inner_text() and "filler_" not in page.content()


@pytest.mark.slow
def test_a_selection_without_stacks_has_no_flame_graph(rls):
    page = write_page(rls, write_agent(rls.folder / "in"), "--where", "wait=gil")
    assert "Flame graph" not in page and "Where the time went" in page


@pytest.mark.slow
def test_no_source_leaves_every_line_out(rls):
    record(rls, write_source(rls.folder / "job.py"))
    assert "filler_9" in write_page(rls, "in")
    page = write_page(rls, "in", "--no-source")
    assert not re.search(r'filler_|deepcopy|"line_hash"|id="source"', page) and 'data-figure="flame"' in page


@pytest.mark.parametrize("case", ["missing", "not source", "link", "library", "no hash", "blank line"])
@pytest.mark.slow
def test_other_files_are_never_shown(rls, case):
    path, lines = rls.folder / "job.py", SOURCE
    if case == "not source":
        path = rls.folder / "notes.txt"
    elif case == "link":
        path.symlink_to(rls.folder / "notes.txt")
    elif case == "library":
        path = rls.folder / "site-packages/job.py"
        path.parent.mkdir()
    elif case == "blank line":
        lines = [*SOURCE[:9], "", " ", *SOURCE[11:]]
    if case != "missing":
        write_source(path, lines)
    page = write_page(rls, record(rls, path, [None] * 11 if case == "no hash" else lines))
    assert "filler_" not in page and 'id="source"' not in page and 'data-figure="flame"' in page


@pytest.mark.slow
def test_the_flame_graphs_of_a_thousand_runs_stay_small(rls, visit):
    for number in range(1000):
        stacks = [[ROOT, own(f"f{number}_{i // 8}", 1), own(f"g{i}", 2)] for i in range(64)]
        play([("op", 1 + number // 10, "Python", stack) for stack in stacks]).save(
            rls.folder / f"in/job{number}"
        )
    page = visit("in")
    assert (rls.folder / "r.html").stat().st_size < 5_000_000
    assert "Holds 24 of 1,000 threads" in page.locator(".flame-figure figcaption").inner_text()
    options = page.locator(".flame option").all_text_contents()
    assert len(options) == 24 and "job999 (6.40 s)" in options
