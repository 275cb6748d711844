"""cfi verify: faults on executed paths are found, and the program notices nothing."""
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import ASMSCOPE, TIMEOUT, asmscope, build, run


def verify(*arguments, status=0):
    """Gives the result, with its functions by name and the program's output."""
    done = asmscope("cfi", "verify", "--json", "-o", "result", *arguments, status=status)
    result = json.loads(Path("result").read_text())
    result["functions"] = {function["name"]: function for function in result["functions"]}
    return {**result, "output": done.stdout}


def calling(source, rounds, *functions, flags="-shared"):
    return ["--", build("cfi/call.c"), build(source, "gcc", flags, "lib.so"), rounds, *functions]


def lively(what):
    return [build("cfi/lively.cc", "g++ -O2"), what]


@pytest.mark.parametrize("source, names", [
    ("annotated.s", "ok_leaf ok_spilled_rsp missing_fde wrong_empty_fde wrong_register wrong_sign "
                    "wrong_after_epilogue wrong_base_overwritten"),
    ("cfi/cases.s", "wrong_late wrong_realigned wrong_after_loop missing_tail ok_in_vector "
                    "ok_with_table ok_saves_flags ok_tail_call")])
def test_each_function_has_the_status_that_its_name_says(source, names):
    result = verify("--module", "lib.*", *calling(source, 1, *names.split()), status=1)
    statuses = {name: f["status"] for name, f in result["functions"].items() if not f["excuse"]}
    assert statuses == {name: name.partition("_")[0] for name in {*statuses, *names.split()}}
    assert result["exit_status"] == 0


def test_only_the_path_that_ran_counts():
    name = "wrong_after_epilogue"
    function = verify("--only", name, *calling("annotated.s", 2, name))["functions"][name]
    assert (function["covered"], function["instructions"]) == (5, 7)
    shown = asmscope("cfi", "verify", "--only", name, *calling("annotated.s", 1, name), status=1)
    assert "says  cfa = rsp+8\n  true  cfa = rsp+32\n  fix   .cfi_def_cfa_offset 32" in shown.stdout


def test_a_hot_loop_runs_freely_and_what_follows_is_seen():
    name = "wrong_after_loop"
    result = verify("--only", name, "--rounds", 3, *calling("cfi/cases.s", 10**8, name), status=1)
    assert result["summary"]["steps"] == {"right": 2 + 2 * 3, "wrong": 1, "unknown": 0}


def test_calls_are_bounded():
    result = verify("--only", "ok_leaf", "--calls", 2, *calling("annotated.s", 1, *["ok_leaf"] * 5))
    assert result["summary"]["steps"]["right"] == 2


def test_a_run_decides_what_inference_cannot():
    name = "unknown_depth"
    result = verify("--only", name, *calling("cfi/cases.s", 1, name), status=1)
    assert result["functions"][name]["findings"][0]["true"] == "cfa = rsp+16, in this run"


def test_a_jump_into_a_frame_is_not_taken_for_a_call():
    command = calling("cfi/cases.s", 1, "ok_tail_call")
    assert verify("--only", "ok_*", *command)["functions"]["ok_amid_frame"]["covered"] == 2
    assert verify("--only", "ok_amid_frame", *command, status=1)["summary"]["wrong"] == 0


@pytest.mark.parametrize("flags", ["-shared", "-shared -s"])
def test_inferred_rows_hold(flags):
    names = ["pushes", "spilled_rsp", "dispatch", "pop_rsp", "rcx_across_call", "variable_frame",
             "computed_jump", "two_exits", "unsized"]
    command = calling("idioms.s", 3, *names, flags=flags)
    result = verify("--inferred", "--module", "lib.so", *command)
    assert set(names) < set(result["functions"])
    assert result["summary"]["steps"]["right"] > 150
    assert result["summary"]["steps"]["wrong"] == result["exit_status"] == 0


@pytest.mark.parametrize("what, seen", [
    ("recursion", "fibonacci"), ("loop", "churn"), ("threads", "churn"), ("timer", "tick"),
    ("longjmp", "descend"), ("exception", "descend"), ("fault", "leap"), ("children", "fibonacci"),
    ("exec", "fibonacci"), ("coroutines", "fibonacci"), ("trap", "own_trap"), ("abort", "main")])
def test_the_program_behaves_as_it_does_alone(what, seen):
    alone = run(*lively(what), status=None)
    result = verify("--", *lively(what))
    assert result["output"] == alone.stdout
    assert result["exit_status"] == (alone.returncode if alone.returncode >= 0
                                     else 128 - alone.returncode)
    assert result["functions"][seen]["status"] == "ok"


def test_processes_of_a_script_are_followed():
    program, what = lively("recursion")
    result = verify("--only", "fibonacci", "--", "sh", "-c", f"{program} {what} | cat")
    assert result["output"] == "832040\n" and result["functions"]["fibonacci"]["covered"] > 5


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_process_that_outlives_the_command_is_let_go_unharmed():
    verify("--", *lively("orphan"))
    wait_until(lambda: Path("orphan").exists() and Path("orphan").read_text())
    assert Path("orphan").read_text() == run(*lively("threads")).stdout


def test_a_program_that_stops_itself_stays_stopped_until_it_is_continued():
    command = [ASMSCOPE, "cfi", "verify", "-o", "result", "--only", "fibonacci", "--", "sh", "-c",
               f"echo $$; exec {lively('stop')[0]} stop"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        program = int(process.stdout.readline())
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)

        def ends_when_continued():
            if Path(f"/proc/{program}").exists():
                os.kill(program, signal.SIGCONT)
            time.sleep(0.2)
            return process.poll() is not None
        wait_until(ends_when_continued)
        assert (process.stdout.read(), process.returncode) == ("55\n", 0)


@pytest.mark.parametrize("choice, words", [
    (["--only", "churn"], "never called 'churn'"),
    (["--only", "absent"], "no function matches 'absent'"),
    (["--module", "libabsent*"], "loaded no file that matches")])
def test_a_choice_that_did_not_run_is_said(choice, words):
    assert words in asmscope("cfi", "verify", *choice, "--", *lively("recursion"), status=1).stdout


def test_a_missing_program_is_trouble():
    assert "absent" in asmscope("cfi", "verify", "--", "./absent", status=2).stderr
