"""Sampling by events other than the clock, in the kernel, and all the processes of a cgroup."""
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import (ASMSCOPE, asmscope, asmscope_json, build, complete_share, folded, need,
                     on_terminal, run, share)

as_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root")
READS = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=64k", "count=1500"]
PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def totals(metric, *arguments):
    return {row["name"]: row["total"][metric]
            for row in asmscope_json("report", *arguments)["rows"]}


def as_nobody(*arguments, **options):
    if PARANOIA != 2:
        pytest.skip("needs kernel.perf_event_paranoid=2")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        return run(shutil.copy(ASMSCOPE, folder), *arguments, cwd=folder, user=65534, group=65534,
                   extra_groups=[], **options)


@pytest.mark.parametrize("period, tolerance", [([], 0.15), (["-c", 101], 0.02)])
def test_page_faults_are_estimated(period, tolerance):
    done = asmscope("record", "-e", "faults", *period, "--", build("record/events.c"), "faults",
                    2000, 10)
    assert re.match(r"About [\d,]+ page-faults", done.stderr)
    found = totals("page-faults")
    assert (found["many"], found["few"]) == pytest.approx((60000, 20000), rel=tolerance)
    assert "page-faults (estimated from samples)" in asmscope("report").stdout


def test_a_period_of_one_counts_every_event():
    asmscope("record", "-e", "page-faults", "-c", 1, "--", build("record/events.c"), "faults", 2, 1)
    report = asmscope_json("report")
    found = {row["name"]: row["self"]["page-faults"] for row in report["rows"]}
    assert report["run"]["lost_samples"] or (found["many"], found["few"]) == (6, 2)


@as_root
@pytest.mark.parametrize("options", [[], ["--no-kernel"]])
def test_context_switches_have_user_stacks(options):
    asmscope("record", "-e", "cs", *options, "--", build("record/events.c"), "sleeps", 50, 10)
    assert share(folded(), "many") == pytest.approx(0.75, abs=0.1)
    assert ("[kernel]" in totals("context-switches", "--by", "module")) == (not options)


def test_each_event_is_a_column():
    asmscope("record", "-e", "cpu-clock,faults", "-e", "major-faults,page-faults", "--",
             build("record/events.c"), "faults", 2000, 10)
    report = asmscope_json("report")
    assert [(metric["name"], metric["kind"]) for metric in report["metrics"]] == [
        ("samples", "sampled"), ("page-faults", "estimated"), ("major-faults", "estimated")]
    shown = on_terminal("report", env={"NO_COLOR": "1"})
    assert re.search(r"Samples +Self +Total +Page-faults +Major-faults ", shown)
    assert max(map(len, shown.splitlines())) <= 80
    for metric, total in report["totals"].items():
        assert folded("--metric", metric).total() == total
    assert list(asmscope_json("report", "--show", "page-faults")["totals"]) == ["page-faults"]
    code = asmscope_json("annotate", "--metric", "page-faults", "many")["functions"][0]
    dearest = max(code["instructions"], key=lambda line: line["counts"]["page-faults"])
    assert dearest["text"].startswith("movb")
    assert "choose from samples, page-faults" in asmscope("report", "--metric", "Ir",
                                                          status=2).stderr


@pytest.mark.parametrize("options, words", [
    (["-e", "page-fault"], "did you mean page-faults"), (["-e", "cycles:u"], "--no-kernel"),
    (["-e", ""], "no event ''"), (["-e", "r" + "f" * 17], "no event"), (["-c", 5], "needs -e"),
    (["-e", ",".join(f"r{code}" for code in range(17))], "at most 16"),
    (["--cgroup", "absent"], "absent: No such file"), (["--cgroup", "."], "is no cgroup")])
def test_bad_options_run_nothing(options, words):
    assert words in asmscope("record", *options, "--", "touch", "ran", status=125).stderr
    assert not os.listdir()


@pytest.mark.parametrize("event", ["branch-misses", "LLC-load-misses", "r00c0"])
def test_an_event_that_the_machine_lacks_is_named(event):
    if any(Path("/sys/bus/event_source/devices").glob("cpu*")):
        pytest.skip("this machine has a PMU")
    done = asmscope("record", "-e", f"faults,{event},cpu-clock", "--", "touch", "ran", status=125)
    assert f"cannot sample {event}" in done.stderr and not os.listdir()


@as_root
def test_kernel_frames_stand_on_their_system_call():
    done = asmscope("record", "--", *READS)
    assert "Not sampled" not in done.stderr
    assert share(folded(), lambda frames: {"__libc_start_main", "vfs_read"} <= set(frames)) > 0.8
    hottest = asmscope_json("report")["rows"][0]
    assert hottest["module"] == "[kernel]"
    code = asmscope_json("annotate", "read")
    site = asmscope_json("report", "--callees", "read")["rows"][0]["address"]
    assert [line["text"] for function in code["functions"] for line in function["instructions"]
            if line["address"] == site] == ["syscall"]


@as_root
def test_exec_and_exit_cut_no_stacks():
    asmscope("record", "-F", 4999, "--", "sh", "-c", "for i in $(seq 300); do /bin/true; done")
    report = asmscope_json("report", "--by", "process")
    assert report["kernel_only"] > 0 and complete_share(folded()) > 0.98
    assert "true" in {row["name"] for row in report["rows"]}
    assert "with no user part" in asmscope("report").stdout


@as_root
def test_hidden_addresses_leave_one_kernel_frame():
    if PARANOIA < 2:
        pytest.skip("kernel.perf_event_paranoid shows addresses to everyone")
    done = run(need("setpriv"), "--bounding-set=-syslog", ASMSCOPE, "record", "--", *READS)
    assert "kallsyms gives no addresses" in done.stderr
    assert share(folded(), lambda frames: frames[-2:] == ("read", "[kernel]")) > 0.8


@as_root
def test_an_unprivileged_user_is_told_what_is_missing():
    assert re.search(r"Not sampled: [\d.]+ s in the kernel",
                     as_nobody("record", "--", *READS).stderr)
    assert "happen in the kernel" in as_nobody("record", "-e", "cs", "--", "true",
                                               status=125).stderr


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [path for _, path, kind, options, *_ in mounts if "perf_event" in options.split(",")]
    roots += [path for _, path, kind, *_ in mounts if kind == "cgroup2"]
    try:
        folder = Path(tempfile.mkdtemp(prefix="asmscope-test-", dir=roots[0]))
    except (IndexError, OSError) as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    yield folder
    folder.rmdir()


def within(cgroup, *command):
    return ["sh", "-c", 'echo $$ >"$0"/cgroup.procs && exec "$@"', *map(str, (cgroup, *command))]


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cgroup_has_old_and_new_processes_and_no_others(cgroup):
    old, new, outside = (build("record/shapes.c", name=name) for name in ("old", "new", "outside"))
    with running(old, "plain", 60000) as member, running(outside, "plain", 60000):
        (cgroup / "cgroup.procs").write_text(str(member.pid))
        asmscope("record", "-a", "--cgroup", cgroup, "--", *within(cgroup, new, "plain", 200))
        assert member.poll() is None
    rows = {row["name"]: row for row in asmscope_json("report", "--by", "process")["rows"]}
    assert rows["old"]["pid"] == member.pid and not {"outside", "asmscope"} & set(rows)
    for name in "old", "new":
        assert share(folded("--process", name), "main") > 0.9
    assert re.search(rf"{member.pid} +old\n", asmscope("report", "--by", "process").stdout)


def test_a_process_that_joins_later_is_sampled_until_ctrl_c(cgroup):
    with (running(build("record/shapes.c"), "plain", 60000) as member,
          running(ASMSCOPE, "record", "-a", "--cgroup", cgroup) as recorder):
        while not Path("asmscope.data").exists():
            assert recorder.poll() is None
            time.sleep(0.01)
        (cgroup / "cgroup.procs").write_text(str(member.pid))
        while not folded().total():
            assert recorder.poll() is None
            time.sleep(0.05)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait() == 0 and member.poll() is None
    assert share(folded(), "main") > 0.9


def test_an_empty_cgroup_has_no_samples(cgroup):
    assert "No samples" in asmscope("record", "--cgroup", cgroup, "--duration", 0.05).stderr


@as_root
def test_a_cgroup_takes_privileges(cgroup):
    cgroup.chmod(0o755)
    assert "CAP_PERFMON" in as_nobody("record", "--cgroup", cgroup, "--", "true", status=125).stderr
