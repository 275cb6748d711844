"""report and export, on a recording of a program whose shape is known."""
import shutil
from pathlib import Path

import pytest

from support import PROGRAMS, asmscope, asmscope_json, build, folded, on_terminal, share

SOURCE = (PROGRAMS / "two_sites.c").read_text().splitlines()
VIEWS = ["", "--inlines", "--by line", "--by module", "--by thread", "--callers spin",
         "--callees main", "--callers stir", "--tree", "--tree --inlines --limit 0", "--sort total"]


@pytest.fixture(autouse=True)
def recording(scratch_folder, tmp_path_factory):
    kept = tmp_path_factory.getbasetemp() / "two_sites.data"
    if not kept.exists():
        asmscope("record", "-o", kept, "--", build("two_sites.c", flags="-pthread"))
    shutil.copy(kept, "asmscope.data")


def report(arguments=""):
    return asmscope_json("report", *arguments.split())


def shares(arguments, cost, key=lambda row: row["name"]):
    """Each row's share of all samples."""
    result = report(arguments)
    return {key(row): row[cost]["samples"] / result["totals"]["samples"] for row in result["rows"]}


def comment(row):
    """The comment on a row's line of the program."""
    ours = (row["file"] or "").endswith("two_sites.c")
    return ours and SOURCE[row["line"] - 1].partition("/* ")[2].removesuffix(" */")


def about(value):
    return pytest.approx(value, abs=0.07)


@pytest.mark.parametrize("view", ["", "--inlines", "--by line", "--by module", "--by thread",
                                  "--tree"])
def test_self_costs_add_up_and_no_total_exceeds_them(view):
    result = report(view)
    samples = result["totals"]["samples"]
    assert sum(result["stacks"].values()) == samples == folded().total() > 200
    assert sum(row["self"]["samples"] for row in result["rows"]) == samples
    assert all(row["self"]["samples"] <= row["total"]["samples"] <= samples
               for row in result["rows"])


def test_inlined_code_counts_for_its_host_unless_asked():
    assert shares("", "self")["spin"] == about(1) and "stir" not in shares("", "self")
    assert shares("--inlines", "self")["stir"] == about(1)
    assert shares("--inlines", "total")["spin"] == about(1)
    assert shares("--by line --inlines", "total", comment)["inlined site"] == about(1)


def test_recursion_counts_once():
    assert shares("", "total")["descend"] == about(2 / 8)
    assert shares("--callers descend", "total", comment)["recursive site"] == about(2 / 8)


def test_a_row_is_a_call_site():
    assert shares("--callers spin", "total", comment) == about(
        {"heavy site": 3 / 8, "light site": 1 / 8, "deep site": 2 / 8, "thread site": 2 / 8})
    assert [row["name"] for row in report("--callers spin")["rows"]].count("main") == 2
    heavy = report("--callees main")["rows"][0]
    assert (heavy["name"], comment(heavy)) == ("spin", "heavy site")
    assert heavy["address"] == report("--callers spin")["rows"][0]["address"]


def test_a_function_that_is_only_inlined_has_callers():
    [row] = report("--callers stir")["rows"]
    assert (row["name"], comment(row), row["inlined"]) == ("spin", "inlined site", True)


def test_an_address_names_the_function_that_holds_it():
    site = report("--callers spin")["rows"][0]["address"]
    names = [subject["name"] for subject in report(f"--callees {site}")["subjects"]]
    assert "main" in names


def test_the_tree_is_flat_rows_with_parents():
    rows = report("--tree")["rows"]
    assert max(row["recursion"] for row in rows) > 100
    for index, row in enumerate(rows):
        below = sum(child["total"]["samples"] for child in rows if child["parent"] == index)
        assert row["total"]["samples"] == row["self"]["samples"] + below


def test_filters_hold_for_report_and_export():
    worker = report("--thread work*")["totals"]["samples"]
    assert worker / report()["totals"]["samples"] == about(2 / 8)
    assert folded("--thread", "worker").total() == worker
    assert share(folded("--thread", "worker"), "main") == 0
    assert f"{worker} chosen from" in asmscope("report", "--thread", "worker").stdout
    assert list(shares("--by module --module two_sites", "self").values())[0] == 1


@pytest.mark.parametrize("arguments, status, message", [
    ("report --thread nobody", 1, "worker ("),
    ("export --module nothing", 1, "two_sites"),
    ("report --callers spinn", 1, "did you mean spin"),
    ("report --callers descend --thread worker", 1, "leave out a filter"),
    ("report --tree --by line", 2, "--tree"),
    ("report asmscope.data", 2, "with -i"),
    ("annotate asmscope.data", 2, "with -i"),
    ("report -i absent", 2, "asmscope record"),
    ("export -o /dev/full", 2, "No space left"),
    ("export -o ./asmscope.data", 2, "is the profile itself"),
])
def test_a_refusal_is_one_line(arguments, status, message):
    done = asmscope(*arguments.split(), status=status)
    assert done.stdout == "" and message in done.stderr.splitlines()[-1]


def test_a_profile_that_is_cut_before_its_samples_says_so():
    with open("asmscope.data", "rb") as whole, open("cut", "wb") as cut:
        cut.write(whole.read(400))
    assert "ends before its first samples" in asmscope("report", "-i", "cut").stdout
    assert "ends before its first samples" in asmscope("annotate", "-i", "cut", status=1).stderr


@pytest.mark.parametrize("view", VIEWS)
def test_text_fits_the_terminal(view):
    lines = on_terminal("report", *view.split(), "--color=never", columns=80).splitlines()
    table = [line for line in lines if not line.startswith("asmscope: warning")]
    assert max(map(len, table)) <= 80 and any("Self" in line for line in table)


def test_text_says_what_it_leaves_out_and_json_leaves_out_nothing():
    rows = report()["rows"]
    assert report("--limit 1")["rows"] == rows
    assert f"{len(rows) - 1} more rows" in asmscope("report", "--limit", "1").stdout
    assert f"{len(rows) - 1} more rows" in asmscope("report", "--min-percent", "50").stdout
    assert "left out" not in asmscope("report", "--limit", "0").stdout


def test_folded_stacks_are_root_first_with_inlined_frames():
    stacks = folded()
    assert share(stacks, lambda frames: frames[-3:] == ("main", "spin", "stir")) == about(4 / 8)
    assert share(stacks, lambda frames: frames.count("descend") == 101) == about(2 / 8)
    asmscope("export", "--format", "folded", "-o", "stacks.txt")
    assert Path("stacks.txt").read_text() == asmscope("export", "--format", "folded").stdout


def test_trailing_damage_is_told_and_loses_nothing():
    before = report()["rows"]
    with open("asmscope.data", "ab") as profile:
        profile.write(b"\xff" * 100)
    assert "is damaged after byte" in asmscope("report").stderr
    assert report()["rows"] == before
