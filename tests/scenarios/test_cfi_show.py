"""cfi show: rows in plain words, beside each other."""
import re

from support import asmscope, asmscope_json, build, on_terminal


def instructions(source, name):
    function, = asmscope_json("cfi", "show", build(source, "gcc", "-c"), name)["functions"]
    return function["instructions"]


def test_json_has_every_row_whole():
    shown = instructions("annotated.s", "ok_spilled_rsp")
    assert {one["status"] for one in shown} == {"ok"}
    assert shown[1]["declared"]["cfa"] == "cfa = rax+8"
    assert shown[1]["inferred"]["cfa"] == "cfa = rsp+8"
    loop = next(one for one in shown if one["text"].startswith("dec"))
    assert loop["declared"] == loop["inferred"]
    assert loop["declared"]["cfa"] == "cfa = [rsp+72]+8"
    assert loop["declared"]["rbx"] == "rbx at cfa-16"


def test_text_gives_changes_and_marks_disagreement():
    shown = asmscope("cfi", "show", build("annotated.s", "gcc", "-c"), "wrong_sign").stdout
    rows = [re.split(r"\s{2,}", line) for line in shown.splitlines()[2:5]]
    assert [row[-3:] for row in rows] == [["sub $0x58,%rsp", "cfa = rsp+8", "cfa = rsp+8"],
                                          ["add $0x58,%rsp", "cfa = rsp+96", "cfa = rsp+96"],
                                          ["ret", "cfa = rsp+184", "cfa = rsp+8"]]
    assert [row[0].startswith("!") for row in rows] == [False, False, True]


def test_code_without_cfi_still_has_inferred_rows():
    shown = instructions("annotated.s", "missing_fde")
    assert [one["declared"] for one in shown] == [None] * 4
    assert [one["inferred"]["cfa"][6:] for one in shown] == ["rsp+8", "rsp+16", "rsp+16", "rsp+8"]


def test_what_is_not_known_is_said():
    assert instructions("cfi/cases.s", "ok_with_table")[-1]["status"] == "unreached"
    lost = [one for one in instructions("cfi/cases.s", "unknown_depth") if not one["inferred"]]
    assert lost and all(one["status"] == "unknown" and one["basis"] for one in lost)


def test_it_fits_eighty_columns():
    shown = on_terminal("cfi", "show", build("cfi/lively.cc", "g++ -O2"), "--color", "never")
    assert "r12 at cfa-" in shown
    assert max(map(len, shown.splitlines())) <= 80
