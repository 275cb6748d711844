"""The recorded program runs as it does alone: its surroundings, its signals and its terminal."""
import os
import pty
import resource
import select
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support import ASMSCOPE, TIMEOUT, asmscope, asmscope_json, build, folded, run, wait_until


def state_of(process_id):
    """T for a stop, which is spelled t under a tracer."""
    return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0].upper()


@contextmanager
def recording(*command, sampler="--sampler=perf"):
    """Start a recorder in a process group of its own, and end that group whatever happens."""
    with subprocess.Popen([ASMSCOPE, "record", sampler, "--", *map(str, command)],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True, preexec_fn=os.setpgrp) as recorder:
        try:
            yield recorder
        finally:
            with suppress(ProcessLookupError):
                os.killpg(recorder.pid, signal.SIGKILL)


@contextmanager
def listening(sampler):
    with recording(build("record/listener.c"), sampler=sampler) as recorder:
        yield recorder, int(recorder.stdout.readline().split()[1])


def rest_of_output(recorder):
    """The recorder passes signals on in order, so any duplicate comes before this one."""
    recorder.send_signal(signal.SIGRTMAX)
    assert recorder.wait(TIMEOUT) == 0
    return recorder.stdout.read()


def test_input_output_and_status_are_the_programs():
    done = asmscope("record", "-q", "--", "sh", "-c", "cat; echo oops >&2; exit 3", input="in",
                    status=3)
    assert (done.stdout, done.stderr) == ("in", "oops\n")


def test_death_by_a_signal_gives_its_status(sampler):
    done = asmscope("record", sampler, "--", "sh", "-c", "kill -TERM $$",
                    status=128 + signal.SIGTERM)
    assert "signal 15" in done.stderr


@pytest.mark.parametrize("command", [
    ["grep", "-E", "^(Sig[BIC]|Umask|Cpus_allowed:|NSpgid|NSsid)", "/proc/self/status"],
    ["cat", "/proc/self/limits"], ["ls", "/proc/self/fd"], ["env"]])
def test_the_program_inherits_what_it_would_alone(sampler, command):
    def set_surroundings():
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE,
                           (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        os.close(0)

    options = {"preexec_fn": set_surroundings, "start_new_session": False}
    recorded = asmscope("record", sampler, "--", *command, **options)
    assert recorded.stdout == run(*command, **options).stdout


def test_a_script_without_an_interpreter_line_goes_to_the_shell():
    Path("script").write_text("echo $1")
    Path("script").chmod(0o755)
    assert asmscope("record", "--", "./script", "word").stdout == "word\n"


def test_closing_the_output_is_seen_at_once():
    with recording("sh", "-c", "exec >&-; read line") as recorder:
        assert select.select([recorder.stdout], [], [], TIMEOUT)[0]
        assert recorder.stdout.read() == "" and recorder.poll() is None


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(sampler, send):
    with listening(sampler) as (recorder, _):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGRTMIN:
            send(recorder.pid, number)
            assert recorder.stdout.readline() == f"got {number}\n"
        assert rest_of_output(recorder) == ""


def test_a_group_that_is_stopped_goes_on_when_the_recorder_is_continued(sampler):
    with listening(sampler) as (recorder, program):
        os.killpg(recorder.pid, signal.SIGSTOP)
        wait_until(lambda: state_of(program) == state_of(recorder.pid) == "T")
        recorder.send_signal(signal.SIGCONT)
        assert rest_of_output(recorder) == f"got {signal.SIGCONT}\n"


def test_stopping_only_the_program_leaves_the_recorder_running(sampler):
    with listening(sampler) as (recorder, program):
        os.kill(program, signal.SIGSTOP)
        wait_until(lambda: state_of(program) == "T")
        os.kill(program, signal.SIGCONT)
        assert rest_of_output(recorder) == f"got {signal.SIGCONT}\n"


def test_job_control_in_a_shell(sampler):
    listener = build("record/listener.c")
    shell, terminal = pty.fork()
    if shell == 0:
        os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "HISTFILE": ""})
    screen = b""

    def type_and_see(keys, expected):
        nonlocal screen
        start = len(screen)
        os.write(terminal, keys.encode())
        while expected.encode() not in screen[start:]:
            assert select.select([terminal], [], [], TIMEOUT)[0], screen
            screen += os.read(terminal, 4096)

    try:
        type_and_see(f"{ASMSCOPE} record {sampler} -- {listener}\n", "ready")
        recorder = os.tcgetpgrp(terminal)
        type_and_see("\x03", f"got {signal.SIGINT}")
        type_and_see("\x1a", "Stopped")
        type_and_see("fg\n", f"got {signal.SIGCONT}")
        os.kill(recorder, signal.SIGRTMAX)
        type_and_see("echo status $?\n", "status 0")
    finally:
        os.close(terminal)
        os.waitpid(shell, 0)
    assert screen.count(b"got ") == 2 and b"Wrote" in screen, screen


def test_an_interrupt_keeps_the_profile(sampler):
    shapes = build("record/shapes.c")
    with recording("sh", "-c", f"{shapes} plain 100; echo; exec sleep 100",
                   sampler=sampler) as recorder:
        recorder.stdout.readline()
        os.killpg(recorder.pid, signal.SIGINT)
        assert recorder.wait(TIMEOUT) == 128 + signal.SIGINT
    assert folded().total() > 50
    assert asmscope("report").stderr == ""


def test_a_killed_recorder_leaves_the_program_running_and_the_profile_readable(sampler):
    with listening(sampler) as (recorder, program):
        wait_until(lambda: "burn" in asmscope("report", status=None).stdout)
        recorder.kill()
        recorder.wait()
        os.kill(program, signal.SIGUSR1)
        assert recorder.stdout.readline() == f"got {signal.SIGUSR1}\n"
        os.kill(program, signal.SIGRTMAX)
        assert recorder.stderr.read() == ""  # So no process of the recorder holds it open.
    report = asmscope("report")
    assert "burn" in report.stdout and "warning" in report.stderr


def test_samples_that_the_recorder_missed_are_counted():
    shapes = build("record/shapes.c")
    with recording("sh", "-c", f"echo; read line; {shapes} plain 600; echo") as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        print(file=recorder.stdin, flush=True)
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait(TIMEOUT) == 0
        assert "of the samples" in recorder.stderr.read()


def test_children_that_outlive_the_program_are_mentioned(sampler):
    assert "still run" not in asmscope("record", sampler, "--", "sh", "-c", "true & wait").stderr
    with recording("sh", "-c", "sleep 100 >&- 2>&- &", sampler=sampler) as recorder:
        assert "still run" in recorder.stderr.read()


def test_the_duration_ends_the_sampling_and_not_the_program(sampler):
    shapes = build("record/shapes.c")
    asmscope("record", sampler, "--duration", "0.1", "--", "sh", "-c",
             f"{shapes} plain 600; exit 4", status=4)
    assert asmscope_json("report")["totals"]["samples"] < 400
