"""What a recording holds: stacks of every shape, in every thread and process, from any file."""
import re
import signal
from collections import Counter
from pathlib import Path

import pytest

from support import (ASMSCOPE, PROGRAMS, asmscope, asmscope_json, build, complete_share, folded,
                     need, run, share)


def record(*command, sampler="--sampler=auto", **options):
    asmscope("record", sampler, "--", *command, **options)
    return folded()


def chain(*names):
    return lambda frames: f";{';'.join(names)};" in f";{';'.join(frames)};"


def rows(*arguments):
    return asmscope_json("report", *arguments)["rows"]


def plugin(name, padding=0, flags=""):
    return build("record/plugin.c", name=f"{name}.so",
                 flags=f"-shared -fPIC -DNAME={name} -DPADDING={padding} {flags}")


def test_call_sites_share_the_cost_as_they_share_the_work():
    program = build("record/call_sites.c")
    stacks = record(program, status=7)
    assert complete_share(stacks) > 0.98
    assert share(stacks, chain("main", "scan")) > 0.95

    source = (PROGRAMS / "record/call_sites.c").read_text().splitlines()
    sites = {source[row["line"] - 1].split("/* ")[1].split()[0]: row
             for row in rows("--callers", "scan")}
    assert 2.2 < sites["heavy"]["total"]["samples"] / sites["light"]["total"]["samples"] < 4
    calls = re.findall(r"(\w+):.*call .*<scan>", run(need("objdump"), "-d", program).stdout)
    assert {row["address"] for row in sites.values()} == {f"0x{call}" for call in calls}


@pytest.mark.parametrize("options, has_source", [([], True), (["--no-source"], False)])
def test_the_code_is_saved_and_the_source_on_request(options, has_source):
    program = build("record/shapes.c")
    asmscope("record", *options, "--", program, "plain", 100)
    program.unlink()
    shown = asmscope("annotate", "burn").stdout
    assert "$0x1869f" in shown
    assert ("REPEAT_FOR" in shown) == has_source


def test_threads_have_their_names_and_outlive_the_main_thread(sampler):
    stacks = record(build("record/shapes.c"), "threads", sampler=sampler)
    assert share(stacks, chain("worker", "burn")) > 0.9
    assert complete_share(stacks) > 0.97
    busy = [row["name"] for row in rows("--by", "thread") if row["self"]["samples"] > 50]
    assert sorted(re.search("left|right", name)[0] for name in busy) == ["left", "right"]


def test_a_forked_child_has_its_parents_code(sampler):
    stacks = record(build("record/shapes.c"), "forks", sampler=sampler)
    assert share(stacks, chain("main", "forks", "in_child", "burn")) > 0.35
    assert share(stacks, chain("main", "forks", "burn")) > 0.35


def test_exec_from_a_thread_replaces_the_code_at_the_same_address(sampler):
    first = build("record/shapes.c", flags="-no-pie")
    second = build("record/shapes.c", flags="-no-pie -Dburn=other_burn", name="other")
    stacks = record(first, "execs", second, "plain", 100, sampler=sampler)
    assert share(stacks, chain("before_exec", "burn")) > 0.35
    assert share(stacks, chain("main", "plain", "other_burn")) > 0.35


def test_many_processes_need_few_descriptors():
    shapes = build("record/shapes.c")
    script = f"for i in $(seq 300); do /bin/true; done; {shapes} plain 100"
    limit = 60 + 2 * len(list(Path("/sys/devices/system/cpu").glob("cpu[0-9]*")))
    done = run("prlimit", f"--nofile={limit}", ASMSCOPE, "record", "--", "sh", "-c", script)
    assert "warning" not in done.stderr
    assert sum(count for frames, count in folded().items() if "plain" in frames) > 50


def test_stacks_pass_through_a_signal_handler(sampler):
    stacks = record(build("record/shapes.c"), "signals", sampler=sampler)
    assert share(stacks, lambda frames: {"main", "signals", "handler"} <= set(frames)) > 0.9
    assert complete_share(stacks) > 0.97


def test_stacks_start_in_the_vdso(sampler):
    stacks = record(build("record/shapes.c"), "vdso", sampler=sampler)
    assert share(stacks, chain("main", "vdso")) > 0.9
    assert {row["name"]: row["self"]["samples"] for row in rows("--by", "module")}["[vdso]"] > 20


def test_stacks_start_in_the_plt():
    program = build("record/shapes.c", flags="-fcf-protection=none -Wl,-z,lazy")
    stacks = record(program, "plt", status=signal.SIGVTALRM)
    assert share(stacks, chain("main", "plt", "getppid@plt")) > 0.9
    assert complete_share(stacks) > 0.97


def test_a_deep_recursion_has_every_frame():
    stacks = record(build("record/shapes.c"), "deep", 3000)
    assert share(stacks, lambda frames: frames.count("recurse") == 3000 and "main" in frames) > 0.9


def test_a_stack_that_cannot_be_whole_says_so():
    done = asmscope("record", "--", build("record/shapes.c"), "deep", 30000)
    assert share(folded(), chain("[truncated]", "recurse")) > 0.9
    assert re.search(r"cut short at:\n.*%  recurse  ", done.stderr)


def test_debug_frame_serves_where_there_is_no_eh_frame():
    program = build("record/shapes.c", flags="-fno-asynchronous-unwind-tables")
    assert ".debug_frame" in run(need("readelf"), "-S", program).stdout
    stacks = record(program, "plain", 150)
    assert share(stacks, chain("main", "plain", "burn")) > 0.9
    assert complete_share(stacks) > 0.97


def test_namesakes_are_told_apart_by_their_module():
    for name in "one", "two":
        build("record/shapes.c", name=name)
    record("sh", "-c", "./one plain 50; ./two plain 50")
    tree = asmscope("report", "--tree").stdout
    assert "main in one\n" in tree and "main in two\n" in tree


def test_generated_code_goes_to_a_stand_in():
    stacks = record(build("record/shapes.c"), "generated")
    assert share(stacks, lambda frames: frames[-1] == "[anonymous]") > 0.9
    assert "no code for [anonymous]" in asmscope("annotate").stderr


def test_a_32_bit_child_is_counted_and_explained(sampler):
    program = build("record/narrow.s", "gcc -m32 -nostdlib -static")
    if run("sh", "-c", program, status=None).returncode:
        pytest.skip("this kernel runs no 32-bit programs")
    done = asmscope("record", sampler, "--", "env", program)
    assert "32-bit" in done.stderr
    assert share(folded(), chain("[truncated]", "[narrow]")) > 0.9


@pytest.mark.parametrize("source, compiler, host, inlined", [
    ("names.cc", "g++ -O2 -g", r"app::churn<long>\(long\)", "app::step"),
    ("names.rs", "rustc -O -g", r"names::churn", "names::step"),
    ("names.d", "ldc2 -O2 -g", r"names\.churn\(ulong\)", "step"),
    ("names.go", "go build", r"main\.churn", "main.step"),
])
def test_each_language_has_names_and_inlined_frames(source, compiler, host, inlined):
    stacks = record(build(f"record/{source}", compiler))
    pattern = re.compile(f"{host};[^;]*{re.escape(inlined)}")
    assert share(stacks, lambda frames: pattern.search(";".join(frames))) > 0.5, stacks
    assert complete_share(stacks) > 0.9, stacks
    assert "--inlines shows" in asmscope("report").stdout
    [hottest] = asmscope_json("annotate", "-n", 1)["functions"]
    assert re.fullmatch(host, hottest["name"])
    assert any(one["source"] and one["counts"]["samples"] for one in hottest["instructions"])


def test_no_caller_is_made_up_beyond_a_switch_of_stacks_in_go():
    stacks = record(build("record/collects.go", "go build"))
    collecting = [frames for frames in stacks if "runtime.gcDrain" in frames]
    assert {frames[:2] for frames in collecting} == {("[truncated]", "runtime.systemstack")}
    assert "runtime.systemstack: Go switches stacks here" in asmscope("report").stdout


def samples_by_plugin(stacks):
    counts = Counter()
    for frames, count in stacks.items():
        if chain("main", "run")(frames):
            counts[frames[frames.index("run") + 1]] += count
    return counts


def assert_both_plugins_ran(stacks):
    counts = samples_by_plugin(stacks)
    assert counts["first"] > 0.35 * stacks.total() and counts["second"] > 0.35 * stacks.total()


def test_a_library_takes_the_address_of_a_closed_one(sampler):
    done = asmscope("record", sampler, "--", build("record/host.c"), f"open {plugin('first')}",
                    "run",
                    "close", f"open {plugin('second')}", "run")
    assert len(set(done.stdout.split())) == 1
    assert_both_plugins_ran(folded())


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
@pytest.mark.parametrize("steps", [
    ["run", "mv second.so first.so", "run", "close", "open ./first.so", "run", "run"],
    ["run", "rm first.so", "run", "close", "open ./second.so", "run", "run"],
    ["run", "run", "close", "cp second.so first.so", "open ./first.so", "run", "run"],
], ids=["renamed over", "deleted", "rewritten"])
def test_a_library_is_replaced_during_the_run(steps, flags):
    plugin("first", flags=flags)
    plugin("second", flags=flags)
    assert_both_plugins_ran(record(build("record/host.c"), "open ./first.so", *steps))


def test_a_large_library_that_is_rewritten_never_lends_the_wrong_name():
    plugin("first", padding=8 << 20)
    plugin("second")
    stacks = record(build("record/host.c"), "open ./first.so", "run", "close",
                    "cp second.so first.so", "open ./first.so", "run")
    assert 0.35 < samples_by_plugin(stacks)["second"] / stacks.total() < 0.6
    assert share(stacks, lambda frames: {"first", "[first.so]"} & set(frames)) > 0.35
