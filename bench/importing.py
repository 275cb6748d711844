"""import and report of a perf.data, beside perf's own report of it."""
from collections.abc import Iterator

from bench import inputs
from bench.measure import ASMSCOPE, Figure, run, time_ratio
from bench.record import PERF_RECORD, PERF_REPORT, REPORT


def bench_time() -> Iterator[Figure]:
    """A few hot functions, deep stacks, and a large program of which much runs."""
    ours = f"sh -c '{ASMSCOPE} import perf.data && {REPORT}'"
    for name, command in (("zstd", inputs.zstd()), ("python", inputs.python()),
                          ("a long compile", inputs.long_compile(least_seconds=12))):
        run(f"{PERF_RECORD} {command}")
        yield time_ratio(f"time for {name}, perf report over import and report", PERF_REPORT, ours,
                         ("at least", 5), count=3)
