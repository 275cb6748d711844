"""The ptrace sampler, beside the bare run and perf events."""
import json
import math
from collections import Counter
from collections.abc import Iterator

from bench import inputs
from bench.measure import ASMSCOPE, Figure, output, run, time_ratio

FUNCTIONS_COMPARED = 5


def bench_overhead() -> Iterator[Figure]:
    for name, command in (("a steady loop", inputs.steady(2)), ("zstd", inputs.zstd())):
        yield time_ratio(f"wall time of {name}, with ptrace at 999 Hz over bare",
                         f"{ASMSCOPE} record --sampler ptrace -F 999 -- {command}", command,
                         ("at most", 1.15))


def samples_by_function(options: str, command: str) -> Counter[str]:
    """Time in the kernel goes to the function that entered it, as it does with ptrace."""
    run(f"{ASMSCOPE} record {options} -- {command}")
    rows = json.loads(output(f"{ASMSCOPE} report --json --limit 0"))["rows"]
    user = {row["name"] for row in rows if row["module"] != "[kernel]"}
    samples: Counter[str] = Counter()
    for line in output(f"{ASMSCOPE} export --format folded").splitlines():
        frames, count = line.rsplit(" ", 1)
        innermost = next((name for name in reversed(frames.split(";")) if name in user), "")
        samples[innermost] += int(count)
    return samples


def largest_difference(first: Counter[str], second: Counter[str]) -> float:
    """Among the hottest functions, in standard errors of a difference of two proportions."""
    def difference(name: str) -> float:
        pooled = (first[name] + second[name]) / (first.total() + second.total())
        error = math.sqrt(pooled * (1 - pooled) * (1 / first.total() + 1 / second.total()))
        return abs(first[name] / first.total() - second[name] / second.total()) / error

    return max(difference(name) for name, _ in (first + second).most_common(FUNCTIONS_COMPARED))


def bench_shares() -> Iterator[Figure]:
    command = inputs.zstd()
    yield Figure("shares of zstd's hottest functions, ptrace against perf events",
                 [largest_difference(samples_by_function("--sampler ptrace", command),
                                     samples_by_function("--sampler perf", command))
                  for _ in range(3)], ("at most", 3), unit=" standard errors")
