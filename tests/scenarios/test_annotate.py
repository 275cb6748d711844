"""annotate: samples beside instructions, from the profile alone."""
import os
import re
import shutil
import time
from pathlib import Path

import pytest
from support import PROGRAMS, asmscope, asmscope_json, build, need, on_terminal, run

SOURCE = (PROGRAMS / "annotated.c").read_text()


def compile_program(source=SOURCE, file="annotated.c", compiler="gcc -O2 -g"):
    Path(file).write_bytes(source.encode())
    tool, *flags = compiler.split()
    run(need(tool), *flags, file, "-o", "program")


def record():
    asmscope("record", "--", "./program")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotate")
    run("gcc", "-O2", "-g", PROGRAMS / "annotated.c", "-o", "program", cwd=folder)
    asmscope("record", "--", "./program", cwd=folder)
    return folder


@pytest.fixture
def recorded(recording):
    for name in ("program", "asmscope.data"):
        shutil.copy(recording / name, name)


def instructions(*arguments):
    [function] = asmscope_json("annotate", *arguments)["functions"]
    return function["instructions"]


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_instructions_are_those_of_objdump(recorded, syntax):
    dump = run("objdump", "-w", "-M", syntax, "--disassemble=churn", "program").stdout
    expected = [("0x" + address, code.replace(" ", ""), " ".join(text.split()))
                for address, code, text in re.findall(r"^ +(\w+):\t(.*?)\t(.*)", dump, re.M)]
    listed = instructions("churn", "-M", syntax)
    assert [(one["address"], one["bytes"], one["text"]) for one in listed] == expected


def test_counts_add_up_to_the_report(recorded):
    rows = {row["name"]: row for row in asmscope_json("report")["rows"]}
    counts = sum(one["counts"]["samples"] for one in instructions("churn"))
    assert counts == rows["churn"]["self"]["samples"] > 50
    [call] = [one for one in instructions("main") if one["reference"] == "churn"]
    assert call["total"]["samples"] - call["counts"]["samples"] == rows["churn"]["total"]["samples"]


def test_the_hottest_code_is_found_and_the_rest_folded(recorded):
    shown = asmscope("annotate").stdout
    assert re.search(r"^churn +in program", shown, re.M)
    assert re.search(r"annotated.c:9 .*↳ scramble: return \(value", shown)
    assert re.search(r"┌─*> L\d: ", shown)
    assert re.search(r"⋮ \d+ instructions", shown) and shown.count("sink(%rip)") < 10
    whole = asmscope("annotate", "--all", "churn").stdout
    assert "⋮" not in whole and whole.count("sink(%rip)") == 100


def test_calls_have_a_column_of_their_own(recorded):
    lines = asmscope("annotate", "main").stdout.splitlines()
    titles = next(line for line in lines if re.fullmatch(r"( *self +share)? *calls", line))
    call = next(line for line in lines if re.search(r"call +churn", line))
    assert int(call[:len(titles)].split()[-1]) > 50
    assert any(re.search(r"call +clock@plt", line) for line in lines)


def test_an_inlined_function_is_shown_in_its_host(recorded):
    [copy] = asmscope_json("annotate", "scramble")["functions"]
    assert (copy["name"], copy["inlined_into"]) == ("scramble", "churn")
    assert {(one["line"], one["inlined"][0]["line"]) for one in copy["instructions"]} == {(9, 17)}
    assert "inlined into churn" in asmscope("annotate", "scramble").stdout


def test_options(recorded):
    plain = asmscope("annotate", "--no-source", "--bytes", "churn", env={"LANG": "C"}).stdout
    assert plain.isascii() and "annotated.c" not in plain
    assert instructions("churn")[0]["bytes"] in asmscope("annotate", "--all", "--bytes").stdout
    assert "\x1b[1;31m" in on_terminal("annotate")
    assert "skid" in asmscope("annotate", "--help").stdout


def test_a_miss_is_explained(recorded):
    assert "did you mean churn?" in asmscope("annotate", "chrun", status=1).stderr
    assert "nobody" in asmscope("annotate", "--thread", "nobody", status=1).stderr


def test_the_profile_outlives_the_program_and_its_source():
    compile_program()
    record()
    before = asmscope("annotate", "churn")
    assert "value = scramble(value)" in before.stdout and not before.stderr

    compile_program("\n\n" + SOURCE.replace("scramble", "blend"), compiler="gcc -O0 -g")
    rebuilt = asmscope("annotate", "churn")
    assert rebuilt.stdout == before.stdout
    assert rebuilt.stderr.count("annotated.c has changed since") == 1

    os.remove("program")
    os.remove("annotated.c")
    deleted = asmscope("annotate", "churn")
    assert (deleted.stdout, deleted.stderr) == (before.stdout, "")


def test_source_newer_than_the_program_is_pointed_out():
    compile_program()
    os.utime("program", (time.time() - 60,) * 2)
    record()
    assert "annotated.c was newer than program" in asmscope("annotate").stderr


def test_long_names_fit_in_80_columns():
    scope = "::".join(f"scope_number_{level}" for level in range(32))
    source = SOURCE.replace("static volatile", f"namespace {scope} {{ volatile")
    source = source.replace("int main", f"}} using namespace {scope}; int main")
    compile_program(source, "a_source_file_with_a_rather_long_name.cc", "g++ -O2 -g")
    record()
    for arguments in (["churn", "--all"], ["main", "--bytes"], ["scramble"]):
        shown = on_terminal("annotate", "--color=never", *arguments)
        assert max(map(len, shown.splitlines())) <= 80
        assert "churn" in shown
    assert scope in asmscope("annotate", "churn").stdout


def test_names_and_source_stay_text():
    source = SOURCE.replace("+ round;", "+ round; /* \x1b[2J\u202e */")
    compile_program(source.replace("\n", "\r\n"), "\x1b[2J.c")
    run("objcopy", "--redefine-sym", "churn=ch\x1b]0;\nurn", "program")
    record()
    for arguments in ([], ["main"], ["--json"]):
        shown = asmscope("annotate", *arguments, text=False).stdout.decode()
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", shown)
        assert ("ch\\u001B]0;\\nurn" if "--json" in arguments else "ch\\x1b]0;\\x0aurn") in shown


@pytest.mark.parametrize("compiler, has_excerpts", [("gcc -O2", True), ("gcc -O2 -g", False)])
def test_long_callers_without_source_are_saved_as_excerpts(compiler, has_excerpts):
    asmscope("record", "--", program := build("record/long_callers.c", compiler))
    for name, is_excerpt in ("main", False), ("only_calls", has_excerpts), ("works_later", False):
        [saved] = asmscope_json("annotate", name)["functions"]
        [whole] = asmscope_json("asm", program, name)["functions"]
        ours, all_lines = ({(one["address"], one["text"]) for one in function["instructions"]}
                           for function in (saved, whole))
        assert saved["excerpt"] == is_excerpt
        assert ours < all_lines if is_excerpt else ours == all_lines
    calls = [one for one in instructions("only_calls") if one["total"]["samples"] > 10]
    assert [one["reference"] for one in calls] == ["burn", "burn"]
    assert ("(not saved)" in asmscope("annotate", "only_calls").stdout) == has_excerpts
