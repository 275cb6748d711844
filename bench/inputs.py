"""Commands to measure. Each function prepares what its command needs in the current folder."""
import random
import shlex
from pathlib import Path

from bench.measure import output, run, seconds


def workload(name: str) -> str:
    return shlex.quote(str(Path(__file__).resolve().parent / "workloads" / name))


def steady(rounds: int) -> str:
    run(f"gcc -O2 -g {workload('steady.c')} -o steady")
    return f"./steady {rounds}"


def text(word_count: int = 10_000_000) -> str:
    dice = random.Random(1)
    words = ["".join(dice.choices("etaoinshrdlu", k=dice.randrange(2, 9))) for _ in range(5000)]
    Path("text").write_text(" ".join(dice.choices(words, k=word_count)))
    return "text"


def zstd() -> str:
    return f"/usr/bin/zstd -q -9 -c {text()}"


def sqlite() -> str:
    return f"/usr/bin/sqlite3 :memory: -init {workload('work.sql')} .quit"


def python() -> str:
    return f"/usr/bin/python3 {workload('work.py')}"


def cc1plus() -> str:
    run(f"g++ -std=c++17 -DDEPTH=1 -E {workload('templates.cc')} -o templates.ii")
    compiler = output("g++ -print-prog-name=cc1plus").strip()
    return f"{compiler} -quiet -O2 -fpreprocessed templates.ii -o -"


def suite() -> dict[str, str]:
    """Five real programs of about a second each."""
    return {"bzip2": f"/usr/bin/bzip2 -9 -c {text(1_400_000)}", "SQLite": sqlite(),
            "Lua": f"/usr/bin/lua5.4 {workload('work.lua')}", "Python": python(),
            "cc1plus": cc1plus()}


def long_compile(least_seconds: float) -> str:
    """A clang++ command that takes at least so long on this machine."""
    depth = 40
    while True:
        command = f"clang++ -std=c++17 -O2 -DDEPTH={depth} -c {workload('templates.cc')} -o unit.o"
        taken = seconds(command)
        if taken >= least_seconds:
            return command
        depth = round(depth * 1.1 * least_seconds / taken)
