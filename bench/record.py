"""record and report, beside the bare run and perf's DWARF mode."""
import json
from collections.abc import Iterator
from pathlib import Path

from bench import inputs
from bench.measure import (ASMSCOPE, Figure, alternate, memory_ratio, orphaned, output,
                           peak_megabytes, ratio, run, time_ratio)

# Both tools sample the same event at the same rate.
RECORD = f"{ASMSCOPE} record -e cpu-clock -F 999 --"
PERF_RECORD = "perf record --no-buildid-cache -e cpu-clock -F 999 --call-graph dwarf --"
REPORT = f"{ASMSCOPE} report"
PERF_REPORT = "perf report --stdio --no-inline"


def percent_complete(command: str) -> float:
    run(f"{ASMSCOPE} record -- {command}")
    stacks: dict[str, int] = json.loads(output(f"{REPORT} --json"))["stacks"]
    return 100 * stacks["complete"] / (stacks["complete"] + stacks["guessed"] + stacks["truncated"])


def bench_stacks() -> Iterator[Figure]:
    for prepare in (inputs.zstd, inputs.sqlite, inputs.python, inputs.cc1plus):
        command = prepare()
        yield Figure(f"complete stacks of {prepare.__name__}",
                     [percent_complete(command) for _ in range(3)], ("at least", 99), unit="%")


def bench_overhead() -> Iterator[Figure]:
    """The steady loop shows the fixed costs with little noise; Python adds deep stacks."""
    python = f"sh -c \"for i in 1 2 3 4; do {inputs.python()}; done\""
    for name, command in (("a steady loop", inputs.steady(3)), ("python", python)):
        yield time_ratio(f"wall time of {name}, recorded over bare",
                         f"{ASMSCOPE} record -- {command}", command, ("at most", 1.05), count=9)


def bench_perf() -> Iterator[Figure]:
    command = orphaned(inputs.long_compile(least_seconds=12))
    sizes: dict[str, list[float]] = {"asmscope.data": [], "perf.data": []}

    def record(recorder: str, profile: str) -> float:
        peak = peak_megabytes(f"{recorder} {command}")
        sizes[profile].append(Path(profile).stat().st_size / 1e6)
        return peak

    peaks = alternate(lambda: record(RECORD, "asmscope.data"),
                      lambda: record(PERF_RECORD, "perf.data"), count=3)
    yield ratio("file size, perf's over ours",
                list(zip(sizes["perf.data"], sizes["asmscope.data"])), ("at least", 20), "MB")
    yield ratio("peak memory of record, ours over perf's", peaks, ("under", 1), "MB")
    yield time_ratio("time of report, perf's over ours", PERF_REPORT, REPORT, ("at least", 10))
    yield memory_ratio("peak memory of report, ours over perf's", REPORT, PERF_REPORT, ("under", 1))


def bench_growth() -> Iterator[Figure]:
    """The same few stacks for eight times as long. The high rate makes a leak per sample show."""
    long, short = (f"{ASMSCOPE} record -F 9999 -o {rounds}.data -- {inputs.steady(rounds)}"
                   for rounds in (16, 2))
    yield memory_ratio("peak memory of record, 8 x the run over 1 x", long, short, ("at most", 1.1))
    yield memory_ratio("peak memory of report, 8 x the run over 1 x",
                       f"{REPORT} -i 16.data", f"{REPORT} -i 2.data", ("at most", 1.1))
