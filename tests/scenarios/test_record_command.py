"""The record command: its output file, its summary, and all that can go wrong."""
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import (ASMSCOPE, asmscope, build, complete_share, folded, need, on_terminal, run,
                     share)

PROFILE = Path("asmscope.data")


def executable(name, content):
    Path(name).write_bytes(content)
    Path(name).chmod(0o755)


def assert_refused(*arguments, status, words, before=()):
    """It says why in one sentence, runs nothing, and leaves the folder as it was."""
    PROFILE.write_text("previous")
    names = sorted(os.listdir())
    done = run(*before, ASMSCOPE, "record", *arguments, status=status)
    assert words in done.stderr and done.stderr.count("\n") == 1
    assert sorted(os.listdir()) == names and PROFILE.read_text() == "previous"


def test_the_profile_is_private_and_the_previous_one_is_kept():
    for text in "older", "old":
        PROFILE.write_text(text)
        asmscope("record", "--", "true")
    assert PROFILE.stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir()) == ["asmscope.data", "asmscope.data.old"]
    assert Path("asmscope.data.old").read_text() == "old"


def test_a_link_is_followed():
    Path("real").write_text("old")
    PROFILE.symlink_to("real")
    asmscope("record", "--", build("record/shapes.c"), "plain", 50)
    assert PROFILE.is_symlink() and folded("-i", "real").total() > 20


def test_a_pipe_is_written_to_and_not_renamed():
    os.mkfifo("pipe")
    with subprocess.Popen(["cp", "pipe", "copy"]):
        done = asmscope("record", "-o", "pipe", "--", build("record/shapes.c"), "plain", 50)
    assert Path("pipe").is_fifo() and "Next" not in done.stderr
    assert folded("-i", "copy").total() > 20


def test_the_summary_fits_a_terminal_and_says_what_to_type():
    program = build("record/shapes.c", flags=f"-Dburn={'long_name_' * 50}")
    shown = on_terminal("record", "-o", "my profile", "--", program, "plain", 100,
                        env={"NO_COLOR": "1"})
    assert re.search(r"\d+ samples of .* with complete stacks\n +[\d.]+%  long_name.*  shapes\n",
                     shown)
    assert "asmscope report -i 'my profile'" in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_a_run_without_samples_gets_advice():
    assert "No samples" in asmscope("record", "-F", 1, "-e", "cpu-clock", "--", "true").stderr


def test_time_in_the_kernel_is_mentioned():
    assert "in the kernel" in asmscope("record", "--no-kernel", "--", build("record/shapes.c"),
                                       "kernel").stderr


def test_time_in_processes_too_short_to_sample_is_mentioned():
    script = f"for i in $(seq 20); do {build('record/shapes.c')} plain 20; done"
    done = asmscope("record", "-F", 10, "-e", "cpu-clock", "--", "sh", "-c", script)
    for text in done.stderr, asmscope("report").stdout:
        assert "within one period" in " ".join(text.split())


def test_the_rate_decides_the_number_of_samples():
    asmscope("record", "-F", 200, "-e", "cpu-clock", "--", build("record/shapes.c"), "plain", 300)
    assert 45 < folded().total() < 120


@pytest.mark.parametrize("locked_bytes", [0, 8 << 20])
def test_an_unprivileged_user_records(locked_bytes):
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shutil.copy(ASMSCOPE, f"{folder}/asmscope")
        shutil.copy(build("record/shapes.c"), folder)
        run(need("prlimit"), f"--memlock={locked_bytes}", "./asmscope", "record", "--", "./shapes",
            "plain", 200, cwd=folder, **user)
        stacks = folded("-i", f"{folder}/{PROFILE}")
    assert share(stacks, "burn") > 0.8 and complete_share(stacks) > 0.9


def test_the_profile_replaces_neither_the_program_nor_its_output():
    program = build("record/shapes.c")
    assert_refused("-o", program.name, "--", program, status=125, words="is the program itself")
    assert_refused("-o", "-", "--", program, status=125, words="standard output")


@pytest.mark.parametrize("command", ["ls -l", "./app <input", "LANG=C", "HOME=/tmp"])
def test_the_syntax_of_a_shell_is_explained(command):
    assert_refused("--", command, "true", status=127, words="env" if "=" in command else "sh -c")


def test_a_missing_program():
    assert_refused("--", "./absent", status=127, words="./absent: No such file")
    assert_refused("--", "absent-program", status=127, words="command not found")
    executable("here", b"")
    assert_refused("--", "here", status=127, words="write ./here")


def test_a_missing_interpreter():
    executable("script", b"#!/bin/sh\r\ntouch ran\r\n")
    assert_refused("--", "./script", status=127, words="#! line")


def test_what_cannot_be_run():
    Path("text").write_text("touch ran")
    assert_refused("--", "./text", status=126, words="chmod +x")
    assert_refused("--", "./", status=126, words="is a folder")
    executable("mach-o", b"\xcf\xfa\xed\xfe" + bytes(100))
    assert_refused("--", "./mach-o", status=126, words="not a program")


def test_a_foreign_binary():
    content = bytearray(build("record/shapes.c").read_bytes())
    content[18] = 183  # e_machine = EM_AARCH64
    executable("arm", content)
    assert_refused("--", "./arm", status=126, words="another processor")


def test_a_32_bit_binary():
    assert_refused("--", build("record/narrow.s", "gcc -m32 -nostdlib -static"), status=125,
                   words="32-bit")


@pytest.mark.parametrize("output, words", [("absent/out", "absent/out: No such file"),
                                           (".", "Is a directory"), ("", "no name")])
def test_an_unwritable_output(output, words):
    assert_refused("-o", output, "--", "touch", "ran", status=125, words=words)


def test_no_room_at_the_start():
    assert_refused("--", "touch", "ran", status=125, words="File too large",
                   before=[need("prlimit"), "--fsize=10"])


def test_no_room_later_lets_the_program_finish():
    script = f"{build('record/shapes.c')} plain 1500; echo finished"
    done = run(need("prlimit"), "--fsize=600", ASMSCOPE, "record", "--", "sh", "-c", script,
               status=125)
    assert done.stdout == "finished\n" and "File too large" in done.stderr


def test_refused_perf_events():
    assert_refused("--sampler", "perf", "--", "touch", "ran", status=125, words="seccomp",
                   before=[build("record/refuse_perf.c")])


def test_an_unknown_event_or_an_impossible_rate():
    assert_refused("-e", "bogus", "--", "touch", "ran", status=125, words="no event 'bogus'")
    highest = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    assert_refused("-F", highest + 1, "--", "touch", "ran", status=125, words=str(highest))
