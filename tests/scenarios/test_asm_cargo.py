"""asm on the folder of a Cargo project."""
import os
import time
from pathlib import Path

import pytest
from support import asmscope, asmscope_json, need, run

FUNCTION = "#[inline(never)] pub fn {}(x: usize) -> usize {{ x * 77 }}\n"
MAIN = "fn main() {{ std::process::exit({}(std::env::args().count()) as i32) }}\n"


@pytest.fixture(autouse=True)
def cargo_as_installed(monkeypatch):
    need("cargo")
    for name in ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET"):
        monkeypatch.delenv(name, raising=False)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def package(folder, name, more=""):
    write(f"{folder}/Cargo.toml", f'[package]\nname = "{name}"\nversion = "0.1.0"\n{more}')


def library(folder="my app"):
    package(folder, "my-lib")
    write(f"{folder}/src/lib.rs", FUNCTION.format("scale"))


def cargo_build(folder, *words, **options):
    run("cargo", "build", "--offline", *words, cwd=folder, **options)


def modules(*arguments, **options):
    return sorted(f["module"].split("(")[0]
                  for f in asmscope_json("asm", *arguments, **options)["functions"])


def test_an_unbuilt_project_is_left_alone():
    library()
    before = sorted(Path().rglob("*"))
    assert "run `cargo build --release`" in asmscope("asm", "my app", "scale", status=2).stderr
    assert sorted(Path().rglob("*")) == before


def test_a_library_is_found_and_its_age_is_noticed():
    library()
    cargo_build("my app", "--release")
    for project in ("my app", "my app/", "my app/Cargo.toml"):
        assert modules(project, "scale") == ["libmy_lib.rlib"]
    assert not asmscope("asm", ".", "scale", cwd="my app").stderr
    assert not asmscope("asm", "Cargo.toml", "scale", cwd="my app").stderr
    for source in ("Cargo.toml", "src/lib.rs"):
        os.utime(f"my app/{source}", (time.time() + 5,) * 2)
        assert f"before my app/{source} changed" in asmscope("asm", "my app", "scale").stderr


def test_a_workspace_has_every_kind_of_artefact():
    write("all/Cargo.toml", '[workspace]\nmembers = ["tool", "core"]\n')
    package("all/tool", "a-tool")
    write("all/tool/src/main.rs", FUNCTION.format("work") + MAIN.format("work"))
    write("all/tool/examples/demo.rs", FUNCTION.format("work") + MAIN.format("work"))
    package("all/core", "a-core", '[lib]\ncrate-type = ["cdylib", "staticlib"]\n')
    write("all/core/src/lib.rs", "#[no_mangle] " + FUNCTION.format("exported"))

    cargo_build("all", "--release", "-p", "a-tool", "--bins", "--examples")
    assert modules("all", "work") == ["a-tool", "demo"]
    assert "liba_core.so is not built" in asmscope("asm", "all", "work").stderr
    cargo_build("all", "--release")
    assert modules("all", "exported") == ["liba_core.a", "liba_core.so"]
    asmscope("asm", "all/core", "a_tool::work", status=1)


def test_other_folders_targets_and_profiles():
    library("app")
    elsewhere = {"CARGO_TARGET_DIR": str(Path("out").absolute())}
    cargo_build("app", "--target", "x86_64-unknown-linux-gnu", env=elsewhere)
    assert modules("app", "scale", "--profile", "dev", env=elsewhere) == ["libmy_lib.rlib"]
    message = asmscope("asm", "app", "--profile", "fast", env=elsewhere, status=2).stderr
    assert "out/fast" in message and "cargo build --profile fast" in message


def test_failures_name_their_cause():
    assert "no Cargo.toml" in asmscope("asm", ".", "f", status=2).stderr
    library("app")
    assert "not on PATH" in asmscope("asm", "app", env={"PATH": os.getcwd()}, status=2).stderr
    assert "needs a Cargo project" in asmscope("asm", "a.s", "--profile", "dev", status=2).stderr
    Path("app/src/lib.rs").unlink()
    assert "no targets specified" in asmscope("asm", "app", status=2).stderr
