"""record -p: a process that runs already is sampled, and runs on whatever happens."""
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import (ASMSCOPE, TIMEOUT, asmscope, build, complete_share, folded, need, run, share,
                     status_field, wait_until)


@contextmanager
def serving(*command, status=0):
    """A process with four threads, which must still end well afterwards."""
    with subprocess.Popen([*(command or [build("record/calls.c")]), "server"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline() == b"ready\n"
            yield server
            server.stdin.close()
            assert server.wait(TIMEOUT) == status
        finally:
            server.kill()


@contextmanager
def attached(server, *options):
    with subprocess.Popen([ASMSCOPE, "record", *options, "-p", str(server.pid)], text=True,
                          stderr=subprocess.PIPE) as recorder:
        try:
            assert "Ctrl-C" in recorder.stderr.readline()
            yield recorder
        finally:
            recorder.kill()


def threads_of(server):
    return [int(name) for name in os.listdir(f"/proc/{server.pid}/task")]


def wait_for_samples():
    wait_until(lambda: "spin" in asmscope("export", "--format", "folded", status=None).stdout)


def assert_spin_is_seen(sampler, server):
    asmscope("record", sampler, "-p", server.pid, "--duration", 0.4)
    assert share(folded(), "spin") > 0.6 and complete_share(folded()) > 0.95


def test_threads_that_exist_are_sampled_for_the_duration(sampler):
    with serving() as server:
        assert_spin_is_seen(sampler, server)
    assert "calls server" in asmscope("report").stdout.replace(os.getcwd(), "")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, None])
def test_however_it_ends_the_samples_are_kept_and_no_thread_is_held(sampler, ending):
    with serving() as server, attached(server, sampler) as recorder:
        wait_for_samples()
        if ending:
            recorder.send_signal(ending)
        else:
            server.stdin.close()
        assert recorder.wait(TIMEOUT) == (-ending if ending == signal.SIGKILL else 0)
    assert share(folded(), "spin") > 0.6


def test_what_it_starts_later_is_sampled(sampler):
    script = f"read line; {build('record/shapes.c')} threads; true"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE) as shell:
        with attached(shell, sampler) as recorder:
            shell.stdin.close()
            assert recorder.wait(TIMEOUT) == 0
    assert share(folded(), "worker") > 0.8


def test_wall_shows_threads_that_slept_before_it_began():
    with serving() as server:
        asmscope("record", "--wall", "-p", server.pid, "--duration", 0.4)
    waiting = folded("--metric", "waiting")
    assert share(waiting, "idle") > 0.25 and share(waiting, "server") > 0.25


def test_a_stopped_process_stays_stopped():
    """It ends by a kill, since even untraced its epoll_wait would fail after a stop."""
    with serving(status=-signal.SIGKILL) as server:
        def has_spun():
            """By the ticks of user time, which are the twelfth field after the name."""
            return int(Path(f"/proc/{server.pid}/stat").read_text().split(")")[-1].split()[11]) > 3

        wait_until(has_spun)
        server.send_signal(signal.SIGSTOP)

        def is_stopped():
            return all(status_field(id, "State").startswith("T") for id in threads_of(server))

        wait_until(is_stopped)
        asmscope("record", "--wall", "-p", server.pid, "--duration", 0.2)
        wait_until(is_stopped)
        assert share(folded("--metric", "waiting"), "spin") == pytest.approx(0.25, abs=0.05)
        server.kill()


def test_a_deleted_executable_has_its_names(sampler):
    program = build("record/calls.c")
    with serving(program) as server:
        program.unlink()
        assert_spin_is_seen(sampler, server)


def test_files_are_found_in_another_mount_namespace(sampler):
    unshare = [need("unshare"), "--map-root-user", "--mount"]
    if run(*unshare, "true", status=None).returncode:
        pytest.skip("this user cannot make a mount namespace")
    Path("private").mkdir()
    script = (f"mount -t tmpfs none private && cp {build('record/calls.c')} private && "
              "exec private/calls $0")
    with serving(*unshare, "sh", "-c", script) as server:
        assert not os.listdir("private")
        assert_spin_is_seen(sampler, server)


def test_a_process_that_has_ended_is_refused():
    with subprocess.Popen(["true"]) as ended:
        os.waitid(os.P_PID, ended.pid, os.WEXITED | os.WNOWAIT)
        assert "has ended" in asmscope("record", "-p", ended.pid, status=125).stderr
    beyond_any_id = 1 << 23
    assert "there is no process" in asmscope("record", "-p", beyond_any_id, status=125).stderr
    assert not os.listdir()


def test_a_process_may_end_at_any_moment(sampler):
    for milliseconds in range(0, 24, 2):
        with subprocess.Popen(["sleep", str(milliseconds / 1000)]) as brief:
            done = asmscope("record", sampler, "-p", brief.pid, status=None)
        assert done.returncode == 0 or (done.returncode == 125 and "ended" in done.stderr)


def test_a_thread_or_a_command_beside_it_is_refused():
    with serving() as server:
        thread = next(id for id in threads_of(server) if id != server.pid)
        assert f"-p {server.pid}" in asmscope("record", "-p", thread, status=125).stderr
        assert "--duration" in asmscope("record", "-p", server.pid, "true", status=125).stderr


def test_a_process_that_is_traced_already_is_refused():
    with serving() as server, attached(server, "--sampler=ptrace") as first:
        done = asmscope("record", "--sampler=ptrace", "-o", "second", "-p", server.pid, status=125)
        assert f"traced already, by process {first.pid}" in done.stderr


def test_the_process_of_another_user_is_refused(sampler):
    if os.geteuid():
        pytest.skip("only root can change user")
    with serving() as server, tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        done = run(shutil.copy(ASMSCOPE, folder), "record", sampler, "-p", server.pid, cwd=folder,
                   user=65534, group=65534, extra_groups=[], status=125)
    assert "belongs to another user" in done.stderr
