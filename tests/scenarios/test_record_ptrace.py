"""The ptrace sampler: when it is chosen, what it leaves undisturbed, and --wall."""
import array
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import (ASMSCOPE, TIMEOUT, asmscope, asmscope_json, build, complete_share, folded, run,
                     share, status_field, wait_until)

PTRACE = ("record", "--sampler", "ptrace")


def test_it_is_chosen_with_one_line_where_perf_events_are_refused():
    done = run(build("record/refuse_perf.c"), ASMSCOPE, "record", "-q", "--",
               build("record/shapes.c"), "plain", 200)
    assert done.stderr.count("\n") == 1 and "sampling with ptrace" in done.stderr
    assert share(folded(), "burn") > 0.9 and complete_share(folded()) > 0.95


@pytest.mark.parametrize("options, words", [
    (["--sampler", "ptrace", "-e", "page-faults"], "-e needs perf events"),
    (["--wall", "--sampler", "perf"], "--wall samples with ptrace"),
    (["--wall", "-F", "50000"], "-F 10000")])
def test_what_it_cannot_do_is_refused(options, words):
    assert words in asmscope("record", *options, "--", "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


def test_a_program_that_cannot_start_is_reported():
    Path("script").write_text("#!/absent\n")
    Path("script").chmod(0o755)
    assert "#! line" in asmscope(*PTRACE, "--", "./script", status=127).stderr


def test_samples_stand_for_cpu_time_even_when_threads_share_a_processor():
    shapes = build("record/shapes.c")
    asmscope(*PTRACE, "--", "sh", "-c", f"{shapes} plain 300 & {shapes} threads; wait",
             preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    stacks = folded()
    assert share(stacks, "plain") * stacks.total() == pytest.approx(300, rel=0.15)
    assert share(stacks, "worker") * stacks.total() == pytest.approx(200, rel=0.15)


def test_a_stack_is_whole_beyond_what_perf_events_copy():
    asmscope(*PTRACE, "--", build("record/shapes.c"), "deep", 12000)
    assert share(folded(), lambda frames: frames.count("recurse") == 12000) > 0.8


@pytest.mark.parametrize("mode", ["--sampler=ptrace", "--wall"])
@pytest.mark.parametrize("kind, rounds", [("pipes", 40), ("sockets", 60), ("devices", 60),
                                          ("timeouts", 40), ("signals", 1)])
def test_no_system_call_is_cut_short(mode, kind, rounds):
    asmscope("record", mode, "-F", 5000, "--", build("record/calls.c"), kind, rounds)
    assert asmscope_json("report")["rows"]


def test_a_write_to_a_broken_pipe_stays_short():
    asmscope(*PTRACE, "--", build("record/calls.c"), "broken")


@pytest.mark.parametrize("ending", ["kill", "duration"])
def test_a_write_that_was_resumed_stays_whole_when_the_tracing_ends(ending):
    rounds, block = 20, array.array("I", range(1 << 20)).tobytes()
    options = ["--duration", "1"] if ending == "duration" else []
    with subprocess.Popen([ASMSCOPE, *PTRACE, "-q", *options, "--", build("record/calls.c"),
                           "output", str(rounds)],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
        program = int(recorder.stderr.readline())
        start = recorder.stdout.read(len(block) // 2)
        os.kill(program, signal.SIGWINCH)
        wait_until(lambda: status_field(program, "ShdPnd").strip("0") == ""
                   and status_field(program, "State").startswith("S"))
        if ending == "kill":
            recorder.kill()
        wait_until(lambda: status_field(program, "TracerPid") == "0")
        assert start + recorder.stdout.read() == block * rounds
        assert recorder.stderr.read() == b""
        assert recorder.wait(TIMEOUT) == (-signal.SIGKILL if ending == "kill" else 0)


@pytest.mark.parametrize("compiler", ["gcc -O2 -g", "gcc -O0 -g"])
def test_wall_tells_running_from_waiting(compiler):
    asmscope("record", "--wall", "--", build("record/calls.c", compiler), "waits")
    running, waiting = folded("--metric", "running"), folded("--metric", "waiting")
    assert share(running, "burn") * running.total() == pytest.approx(100, rel=0.2)
    assert share(waiting, "nap") == pytest.approx(0.75, abs=0.1)
    assert share(waiting, "await_events") == pytest.approx(0.25, abs=0.1)
    assert waiting.total() == pytest.approx(400, rel=0.25)
    assert share(waiting, "waits") > 0.9


def test_without_wall_waiting_gets_no_samples():
    asmscope(*PTRACE, "--", build("record/calls.c"), "waits")
    assert share(folded(), "burn") > 0.8


def test_the_summary_of_a_program_that_only_waits_points_to_that():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as idle:
        wait_until(lambda: status_field(idle.pid, "State").startswith("S"))
        summary = asmscope("record", "--wall", "-p", idle.pid, "--duration", 0.1).stderr
    assert "report --metric waiting" in summary and "more work" not in summary
