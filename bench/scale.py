"""record with many threads and with many processes, beside perf's DWARF mode."""
import json
import os
from collections.abc import Iterator
from pathlib import Path

from bench import inputs
from bench.measure import Figure, alternate, orphaned, output, peak_megabytes, ratio, run
from bench.record import PERF_RECORD, RECORD, REPORT

UNITS = 667  # Each starts the driver, the compiler and the assembler.


def percent_lost() -> float:
    report = json.loads(output(f"{REPORT} --json --by module"))
    lost: int = report["run"]["lost_samples"]
    kept: int = report["totals"]["samples"]
    return 100 * lost / (lost + kept)


def losses_and_memory(name: str, command: str) -> Iterator[Figure]:
    losses = []

    def record() -> float:
        peak = peak_megabytes(f"{RECORD} {orphaned(command)}")
        losses.append(percent_lost())
        return peak

    peaks = alternate(record, lambda: peak_megabytes(f"{PERF_RECORD} {orphaned(command)}"), count=3)
    yield Figure(f"samples lost of {name}", losses, ("under", 0.1), unit="%")
    yield ratio(f"peak memory with {name}, ours over perf's", peaks, ("under", 1), "MB")


def bench_threads() -> Iterator[Figure]:
    run(f"gcc -O2 -g -pthread {inputs.workload('threads.c')} -o threads")
    yield from losses_and_memory("200 threads", "./threads 200 30")


def bench_build() -> Iterator[Figure]:
    for unit in range(UNITS):
        Path(f"unit{unit}.c").write_text(
            f"int sum{unit}(int *a, int n) {{ int s = 0; while (n--) s += a[n]; return s; }}\n")
    objects = " ".join(f"unit{unit}.o" for unit in range(UNITS))
    Path("Makefile").write_text(f"CC = gcc\nCFLAGS = -O2\nall: {objects}\n")
    jobs = len(os.sched_getaffinity(0))
    yield from losses_and_memory("a build of 2,000 processes", f"make -s -B -j{jobs}")
