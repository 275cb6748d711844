"""Stacks through code whose CFI is missing, wrong or unusable, and beyond the stack copy."""
import re

import pytest

from support import PROGRAMS, asmscope, asmscope_json, build, folded, need, share

IDIOMS = re.findall(r"\.globl\s+(\w+)", (PROGRAMS / "idioms.s").read_text())


def chain(*names):
    return lambda frames: f";{';'.join(names)};" in f";{';'.join(frames)};"


def record(*command, **options):
    summary = asmscope("record", "-F", "2000", "--", *command, **options).stderr
    return folded(), summary


def record_in(source, function):
    return record(build("unwind/callers.c"), build(source, "gcc", "-shared"), function)


@pytest.mark.parametrize("function", IDIOMS)
def test_code_without_cfi_has_its_true_callers(function):
    stacks, _ = record_in("idioms.s", function)
    assert share(stacks, chain("main", "outer", "inner")) > 0.95
    assert share(stacks, "[guessed]") < 0.02


@pytest.mark.parametrize("function", ["empty_fde", "wrong_slot", "red_zone", "lowered"])
def test_inference_stands_in_for_cfi_that_is_wrong_unusable_or_missing(function):
    stacks, _ = record_in("unwind/awkward.s", function)
    assert share(stacks, chain("main", "outer", "inner", function)) > 0.95


def test_a_guess_is_shown_and_counted_as_one():
    stacks, summary = record_in("unwind/awkward.s", "uneven")
    assert share(stacks, chain("main", "outer", "inner", "[guessed]", "uneven")) > 0.9
    assert share(stacks, chain("inner", "uneven")) < 0.01
    counts = asmscope_json("report")["stacks"]
    assert counts["guessed"] > 9 * counts["complete"]
    assert "guessed" in summary


def test_callers_beyond_the_copy_are_known_if_they_never_change():
    stacks, _ = record(build("unwind/callers.c"), "steady")
    assert share(stacks, "[truncated]") < 0.05
    assert share(stacks, chain("main", "first", "large", "spin_for_first")) > 0.5


def test_callers_beyond_the_copy_are_a_guess_if_they_change():
    stacks, _ = record(build("unwind/callers.c"), "varying")
    assert share(stacks, chain("[guessed]", "large")) > 0.3
    assert share(stacks, chain("first", "large", "spin")) < 0.15


def test_openssl_without_its_sha_instructions():
    """On processors with AVX2, this code keeps its entry rsp in the red zone."""
    stacks, _ = record(need("openssl"), "speed", "-seconds", "1", "-bytes", "16384", "sha512",
                       env={"OPENSSL_ia32cap": ":~0x20000000"})
    assert share(stacks, lambda frames: frames[0] == "[truncated]" or "[guessed]" in frames) < 0.02
