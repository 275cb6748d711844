"""The installer, against stand-ins for the system's tools that only log their arguments."""
import os
import shutil

import pytest

from support import ROOT, run

PACKAGES = """[one]
present
absent # why
shell unless sh

[two]
absent
other

[three]
present
"""


@pytest.fixture
def install(tmp_path):
    script = shutil.copy2(ROOT / "scripts/install-packages", tmp_path)
    (tmp_path / "packages.txt").write_text(PACKAGES)

    def call(*groups, user=0, status=0):
        for name, body in {"dpkg-query": 'case "$*" in *present) echo installed;; esac',
                           "apt-get": 'echo "apt-get $*"', "sudo": 'printf "sudo "; exec "$@"',
                           "id": f"echo {user}"}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        return run(script, *groups, status=status, env={"PATH": f"{tmp_path}:{os.defpath}"})
    return call


@pytest.mark.parametrize("user, tool", [(0, "apt-get"), (1000, "sudo apt-get")])
def test_it_announces_and_installs_only_what_is_missing(install, user, tool):
    announcement, update, installation = install("one", "two", user=user).stdout.splitlines()
    assert announcement == f"Installing with {tool}: absent other"
    assert update.startswith(tool) and update.endswith(" update")
    assert installation.startswith(tool) and installation.endswith("recommends absent other")


def test_it_does_nothing_when_nothing_is_missing(install):
    assert install("three").stdout == ""


def test_an_unknown_group_is_named(install):
    assert "no group 'four'" in install("four", status=2).stderr
