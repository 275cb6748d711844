"""Stacks through hand-written assembly, beside perf's DWARF mode; inference; cfi check."""
import json
import random
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import inputs
from bench.measure import (ASMSCOPE, Failure, Figure, alternate, output, ratio, run, seconds,
                           time_ratio)
from bench.record import PERF_RECORD, RECORD

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")

# OPENSSL_ia32cap gives the bits of CPUID: of leaf 1 before the colon, of leaf 7 after it.
AVX, AVX2, BMI2, ADX, SHA_NI, AVX512 = 1 << 60, 1 << 5, 1 << 8, 1 << 19, 1 << 29, 1 << 16 | 1 << 21
INTEL = 1 << 30  # OpenSSL's own flag, without which SHA-1 and SHA-256 shun their AVX paths.


@dataclass(frozen=True)
class Workload:
    name: str
    library: str
    command: str
    environment: str = ""

    def under(self, tool: str) -> str:
        return f"env {self.environment} {tool} {self.command}"


def texture(width: int, height: int) -> list[bytes]:
    dice = random.Random(1)
    return [bytes((x * y // 80 + x * 2 + dice.randrange(20)) % 256 for x in range(width))
            for y in range(height)]


def video() -> str:
    """Bands that slide at different speeds, so that there is motion to search for."""
    width, height, lines = 640, 352, texture(1024, 512)
    with open("video.y4m", "wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C420\n".encode())
        for frame in range(60):
            file.write(b"FRAME\n")
            for y in range(height):
                file.write(lines[y + frame][frame * (y // 60 + 1):][:width])
            for y in range(height):
                file.write(lines[y][frame:][:width // 2])
    return "video.y4m"


def x264() -> Workload:
    return Workload("x264", "libx264*",
                    f"x264 --quiet --threads 1 --preset slow -o /dev/null {video()}")


def dav1d() -> Workload:
    run(f"aomenc --cpu-used=6 --end-usage=q --cq-level=12 --limit=30 --obu -o one.obu {video()}")
    Path("video.obu").write_bytes(Path("one.obu").read_bytes() * 15)
    return Workload("dav1d", "libdav1d*",
                    "dav1d -q --threads 1 --demuxer section5 --muxer null -i video.obu -o -")


def cjpeg() -> Workload:
    side, lines = 8000, texture(1000, 256)
    Path("picture.ppm").write_bytes(f"P6\n{side} {side}\n255\n".encode()
                                    + b"".join(lines[y % 256] * 24 for y in range(side)))
    return Workload("cjpeg", "libjpeg*", "cjpeg picture.ppm")


def openssl(text: str) -> Iterator[Workload]:
    settings = re.findall(r"0x\w+", output("openssl info -cpusettings"))
    leaf_1, leaf_7 = (int(word, 16) for word in settings[:2])
    if not leaf_7 & AVX2:
        raise Failure("this processor has no AVX2, so OpenSSL's paths cannot be chosen")

    def capabilities(first: int, without: int) -> str:
        return f"OPENSSL_ia32cap={first:#x}:{leaf_7 & ~without:#x}"

    newer = SHA_NI | AVX512 | AVX2 | BMI2 | ADX
    paths = {"default": "", "AVX2": capabilities(leaf_1, SHA_NI | AVX512),
             "AVX": capabilities(leaf_1 | INTEL, newer),
             "SSSE3": capabilities(leaf_1 & ~AVX, newer)}
    # RSA takes its AVX2 path only where ADX is absent.
    rsa_paths = {**paths, "AVX2": capabilities(leaf_1, AVX512 | ADX)}
    for path in paths:
        for digest in ("sha1", "sha256"):
            yield Workload(f"OpenSSL's {digest}, {path} path", "libcrypto*",
                           f"openssl dgst -{digest}" + f" {text}" * 12, paths[path])
        yield Workload(f"OpenSSL's RSA, {path} path", "libcrypto*",
                       "openssl speed -seconds 1 rsa2048", rsa_paths[path])


def workloads() -> Iterator[Workload]:
    run(f"gcc -O2 {inputs.workload('bignum.c')} -o bignum -lgmp")
    yield Workload("GMP", "libgmp*", "./bignum")
    yield x264()
    text = inputs.text()
    yield Workload("igzip", "libisal*", f"igzip -3 -c {text} {text} {text}")
    yield cjpeg()
    yield dav1d()
    yield Workload("Nettle", "libnettle*", f"nettle-hash -a sha3_256 {text} {text} {text}")
    yield from openssl(text)


def percent_rooted_by_perf(workload: Workload) -> float:
    run(workload.under(PERF_RECORD))
    stacks = output("perf script --no-inline --max-stack 1024 -F ip,sym").strip().split("\n\n")
    root = re.compile(r"\b(_start|__libc_start_main\w*|start_thread|_dl_start\w*)\b")
    return 100 * sum(bool(root.search(stack)) for stack in stacks) / len(stacks)


def percent_complete_and_guessed(workload: Workload) -> tuple[float, float]:
    run(workload.under(RECORD))
    stacks: dict[str, int] = json.loads(output(f"{ASMSCOPE} report --json"))["stacks"]
    total = stacks["complete"] + stacks["guessed"] + stacks["truncated"]
    return 100 * stacks["complete"] / total, 100 * stacks["guessed"] / total


def bench_stacks() -> Iterator[Figure]:
    for workload in workloads():
        complete, guessed = zip(*(percent_complete_and_guessed(workload) for _ in range(3)))
        yield Figure(f"complete stacks of {workload.name}", complete, ("at least", 99), unit="%",
                     detail=f"; up to {max(guessed):.1f}% more are guessed; "
                            f"perf's DWARF mode has {percent_rooted_by_perf(workload):.1f}%")


def bench_stepped() -> Iterator[Figure]:
    for workload in workloads():
        verify = (f"{ASMSCOPE} cfi verify --inferred --module '{workload.library}' "
                  "--calls 10 --json -o steps.json --")
        run(workload.under(verify), status=(0, 1))
        summary = json.loads(Path("steps.json").read_text())["summary"]
        steps: dict[str, int] = summary["steps"]
        total = sum(steps.values())
        if not total:
            raise Failure(f"{workload.name}: no instruction of {workload.library} was stepped")
        yield Figure(f"wrong inferred rows in {workload.name}", [10_000 * steps["wrong"] / total],
                     ("at most", 1), unit=" in 10,000",
                     detail=f"; of {total:,} steps at {summary['covered']:,} instructions, "
                            f"{steps['wrong']:,} wrong and {steps['unknown']:,} unknown")


def bench_hidden() -> Iterator[Figure]:
    build = Path(shlex.split(ASMSCOPE)[0]).parent
    run(shlex.join(["cmake", "--build", str(build), "--target", "agreement"]))
    run(f"rustc -O {inputs.workload('words.rs')} -o words")
    run(f"g++ -std=c++17 -O2 -DDEPTH=8 -shared -fPIC -static-libstdc++ "
        f"{inputs.workload('templates.cc')} -o templates.so")
    for name, file in (("libc", LIBRARIES / "libc.so.6"), ("SQLite", LIBRARIES / "libsqlite3.a"),
                       ("Rust", "words"), ("C++", "templates.so")):
        counts = output(shlex.join([str(build / "agreement"), str(file)])).split()
        agreeing, unknown, disagreeing = map(int, counts)
        total = agreeing + unknown + disagreeing
        yield Figure(f"instructions of {name} where inference agrees with the hidden CFI",
                     [100 * agreeing / total], ("at least", 99.5), unit="%",
                     detail=f"; {unknown:,} of {total:,} are unknown")
        yield Figure("and where it disagrees", [disagreeing], ("at most", 0), unit="")


def bench_overhead() -> Iterator[Figure]:
    command = x264().command
    yield time_ratio("wall time of x264, recorded over bare", f"{RECORD} {command}", command,
                     ("at most", 1.1), count=9)
    yield time_ratio("wall time of x264, recorded by us over by perf", f"{RECORD} {command}",
                     f"{PERF_RECORD} {command}", ("at most", 1))


def bench_check() -> Iterator[Figure]:
    library = LIBRARIES / "libcrypto.so.3"
    pairs = alternate(lambda: seconds(f"{ASMSCOPE} cfi check {library}", status=(0, 1)),
                      lambda: seconds(f"objdump -d {library}"), count=7)
    yield ratio("time of cfi check on libcrypto over objdump -d's", pairs, ("at most", 1), "s")
