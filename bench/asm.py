"""asm, beside objdump, llvm-objdump and gdb."""
import json
import re
from collections.abc import Iterator
from pathlib import Path

from bench.measure import ASMSCOPE, Failure, Figure, memory_ratio, output, time_ratio

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
LLVM = LIBRARIES / "libLLVM-14.so.1"


def spelling(text: str) -> str:
    """Without spaces, and without the names of addresses, which objdump takes from neighbours."""
    return "".join(re.sub(r" <.*|\b0x(?=[0-9a-f]+$)", "", text).split())


def percent_spelt_alike(library: Path, syntax: str) -> float:
    """Of the instructions that both list. objdump also lists padding, and libcrypto's tables."""
    dump = output(f"objdump -d --no-show-raw-insn -M {syntax} {library}")
    theirs = {int(address, 16): spelling(text)
              for address, text in re.findall(r"^ *([0-9a-f]+):\t(.*)", dump, re.MULTILINE)}
    listed = output(f"{ASMSCOPE} asm {library} --all --json -M {syntax}")
    functions = json.loads(listed)["functions"]
    ours = {int(instruction["address"], 16): spelling(instruction["text"])
            for function in functions for instruction in function["instructions"]}
    common = ours.keys() & theirs.keys()
    if len(common) < 0.85 * len(theirs):
        raise Failure(f"{library.name}: only {len(common)} of {len(theirs)} lines are listed")
    return 100 * sum(ours[address] == theirs[address] for address in common) / len(common)


def bench_spelling() -> Iterator[Figure]:
    for name in ("libc.so.6", "libcrypto.so.3", "libx264.so.164"):
        for syntax in ("att", "intel"):
            yield Figure(f"instructions of {name} spelt as by objdump -M {syntax}",
                         [percent_spelt_alike(LIBRARIES / name, syntax)], ("at least", 99.9),
                         unit="%")


def bench_one_function() -> Iterator[Figure]:
    ours = f"{ASMSCOPE} asm {LLVM} SelectionDAG::Legalize"
    theirs = f"llvm-objdump --disassemble-symbols=_ZN4llvm12SelectionDAG8LegalizeEv {LLVM}"
    yield time_ratio("time for one function of libLLVM, ours over llvm-objdump's", ours, theirs,
                     ("at most", 1), count=15)
    yield memory_ratio("peak memory for it, ours over llvm-objdump's", ours, theirs, ("at most", 1))


def bench_inlined_copies() -> Iterator[Figure]:
    """Py_INCREF has thousands of copies, and each is printed; gdb prints only where they start."""
    program = "/usr/bin/python3.11-dbg"
    for function in ("Py_SIZE", "Py_INCREF"):
        yield time_ratio(f"time for every copy of {function} in python3.11-dbg, ours over gdb's",
                         f"{ASMSCOPE} asm {program} {function}",
                         f"gdb -batch -nx -ex 'info line {function}' {program}", ("under", 1))


def bench_all() -> Iterator[Figure]:
    yield time_ratio("time for all of libLLVM, objdump's over ours", f"objdump -d {LLVM}",
                     f"{ASMSCOPE} asm {LLVM} --all", ("at least", 3), count=3)
