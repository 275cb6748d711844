"""import of perf.data, with perf script on the same file as the oracle."""
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import asmscope, asmscope_json, build, complete_share, folded, need, run, share

DWARF = ("--call-graph", "dwarf")
INLINED = "used_milliseconds"  # perf script -G names its host.
FRAME_POINTERS = "gcc -O2 -g -fno-omit-frame-pointer"


@pytest.fixture(autouse=True)
def own_home(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())


def perf_record(*arguments, event="cpu-clock:u", output="perf.data", **options):
    return run(need("perf"), "record", "-o", output, "-e", event, "-F", "2000", *arguments,
               **options)


def perf_script(fields):
    return run("perf", "script", "-i", "perf.data", "-G", "-F", fields).stdout.splitlines()


def imported(path="perf.data", **options):
    return " ".join(asmscope("import", path, **options).stderr.split())


def assert_agrees_with_perf(*functions):
    """As many samples in all, and in each of these functions."""
    theirs = Counter(line.split()[1] for line in perf_script("ip,sym"))
    ours = Counter()
    for frames, samples in folded().items():
        ours[frames[-2] if frames[-1] == INLINED else frames[-1]] += samples
    assert ours.total() == theirs.total()
    for function in functions:
        assert ours[function] == theirs[function] > 0


@pytest.mark.parametrize("options", [(), ("-z",), ("--buildid-mmap",), ("-B",),
                                     ("-d", "--sample-cpu", "-R", "-I")], ids=str)
def test_dwarf_stacks_are_unwound(options):
    perf_record("-N", *DWARF, *options, build("record/shapes.c"), "threads")
    assert "warning" not in imported()
    assert_agrees_with_perf("burn")
    assert complete_share(folded()) > 0.99


@pytest.mark.parametrize("shape", ["forks", "execs"])
def test_processes_are_followed(shape):
    perf_record("-N", *DWARF, build("record/shapes.c"), shape)
    imported()
    assert_agrees_with_perf("burn")
    assert complete_share(folded()) > 0.99


def test_code_without_cfi_gains_its_callers():
    perf_record("-N", *DWARF, build("unwind/callers.c"),
                build("unwind/awkward.s", "gcc", "-shared"), "empty_fde")
    imported()
    assert share(folded(), lambda frames: frames[-3:] == ("outer", "inner", "empty_fde")) > 0.9


@pytest.mark.parametrize("options", [(), ("-z",)], ids=str)
def test_a_piped_recording_is_read_from_a_file_and_from_standard_input(options):
    data = perf_record(*DWARF, *options, build("record/shapes.c"), "plain", "100",
                       output="-", text=False).stdout
    Path("perf.data").write_bytes(data)
    assert "warning" not in imported()
    assert_agrees_with_perf("burn")
    from_file = folded()
    asmscope("import", "-", "-o", "piped.data", input=data, text=False)
    assert folded("-i", "piped.data") == from_file
    assert complete_share(from_file) > 0.99


def test_frame_pointer_chains_are_kept_and_said_to_end():
    perf_record("-N", "-g", build("record/shapes.c", FRAME_POINTERS), "plain", "100")
    assert "frame pointers end here" in imported()
    assert_agrees_with_perf("burn")
    assert share(folded(), lambda frames: frames[-3:] == ("main", "plain", "burn")) > 0.9


def test_a_recording_without_stacks_says_so():
    perf_record("-N", build("record/shapes.c"), "plain", "100")
    assert "no stack was recorded" in imported()
    assert_agrees_with_perf("burn")


def test_a_kernel_sample_without_a_stack_is_not_complete():
    if os.geteuid():
        pytest.skip("only root is sure to see the kernel")
    perf_record("-N", build("record/shapes.c"), "kernel", event="cpu-clock")
    imported()
    assert complete_share(folded()) < 0.02
    assert share(folded(), "[unknown]") == 0


def test_each_event_is_a_metric():
    perf_record("-N", *DWARF, build("record/shapes.c"), "plain", "100",
                event="cpu-clock:u,page-faults:u")
    imported()
    lines = [line.split() for line in perf_script("event,period")]
    rows = asmscope_json("report", "-n", "0")["rows"]
    assert sum(row["self"]["samples"] for row in rows) == sum("clock" in line[1] for line in lines)
    assert sum(row["self"]["page-faults:u"] for row in rows) == \
        sum(int(period) for period, event in lines if "faults" in event)


def test_kernel_frames_are_named_only_for_the_running_kernel():
    if os.geteuid():
        pytest.skip("only root is sure to see the kernel")
    perf_record("-N", *DWARF, build("record/shapes.c"), "kernel", event="cpu-clock")
    imported()
    assert share(folded(), lambda frames: {"main", "vfs_read"} <= set(frames)) > 0.5

    data = Path("perf.data").read_bytes()
    at = data.index(b"[kernel.kallsyms]_text") - 8
    Path("moved.data").write_bytes(data[:at] + b"\1" + data[at + 1:])
    assert "not known to be the running one" in imported("moved.data")
    assert share(folded(), "vfs_read") == 0
    assert share(folded(), lambda frames: "main" in frames and frames[-1] == "[kernel]") > 0.5


@pytest.mark.parametrize("options", [("-N",), ("-N", "-B")], ids=["by build ID", "by inode"])
def test_a_changed_binary_is_named_and_not_used(options):
    program = build("record/shapes.c")
    perf_record(*options, *DWARF, program, "plain", "100")
    build("record/shapes.c", FRAME_POINTERS)
    os.utime(program)
    assert f"{program} is not the build that was recorded" in imported()
    assert share(folded(), "[shapes]") > 0.9


def test_perfs_cache_supplies_a_binary_that_is_gone():
    program = build("record/shapes.c")
    perf_record(*DWARF, program, "plain", "100")
    program.unlink()
    assert "warning" not in imported()
    assert share(folded(), "burn") > 0.9
    shutil.rmtree(".debug")
    assert f"cannot read {program} (No such file" in imported()


@pytest.mark.parametrize("options", [(), ("-z", "-m", "64")], ids=str)
def test_a_cut_file_gives_what_is_whole(options):
    perf_record("-N", *DWARF, *options, build("record/shapes.c"), "plain", "300")
    imported()
    whole = folded().total()
    data = Path("perf.data").read_bytes()
    start, size = (int.from_bytes(data[at:at + 8], "little") for at in (40, 48))
    Path("cut.data").write_bytes(data[:start + size * 3 // 4])
    count = int(re.search(r"cut.data is cut short; the (\d+) samples", imported("cut.data"))[1])
    assert whole / 4 < folded().total() == count < whole
    assert share(folded(), "burn") > 0.9


@pytest.mark.parametrize("content, words", [
    (b"", "is empty"), (b"hello\n", "no format that import knows"),
    (b"PERFILE2" + bytes(30), "before its first sample"), (b"2ELIFREP", "big-endian")])
def test_a_bad_file_is_refused_and_replaces_nothing(content, words):
    Path("bad").write_bytes(content)
    Path("asmscope.data").write_text("precious")
    assert words in imported("bad", status=2)
    assert Path("asmscope.data").read_text() == "precious"


def test_wrong_paths_are_explained():
    Path("perf.data").write_text("precious")
    assert "cannot open missing" in imported("missing", status=2)
    assert "is a folder" in imported(".", status=2)
    assert "the input itself" in asmscope("import", "perf.data", "-o", "perf.data", status=2).stderr
