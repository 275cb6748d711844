"""doctor: what it says is what record then finds."""
import json
import os
import shutil
import tempfile

import pytest

from support import ASMSCOPE, asmscope, asmscope_json, build, need, on_terminal, run


def checks(done):
    return {check["name"]: check for check in json.loads(done.stdout)["checks"]}


def test_it_agrees_with_record_and_writes_nothing():
    found = checks(asmscope("doctor", "--json"))
    assert not os.listdir()
    asmscope("record", "--", "true")
    report = asmscope_json("report")
    assert (found["kernel"]["allowed"] == "yes") == report["run"]["with_kernel"]
    assert (found["pmu"]["allowed"] == "yes") == (report["metrics"][0]["event"] == "cycles")
    assert not any(check["remedies"] for check in found.values() if check["allowed"] == "yes")
    for event in asmscope_json("doctor")["events"]:
        asmscope("record", "-e", event, "--", "true")


def test_it_fits_a_terminal():
    shown = on_terminal("doctor", env={"NO_COLOR": "1"})
    assert "Perf events" in shown and max(map(len, shown.splitlines())) <= 80


def test_a_container_gets_its_flag():
    done = run(build("record/refuse_perf.c"), ASMSCOPE, "doctor", "--json")
    perf = checks(done)["perf_events"]
    assert perf["allowed"] == "no" and "seccomp" in perf["fact"]
    assert "--cap-add PERFMON" in perf["remedies"][0]
    assert json.loads(done.stdout)["sampler"] == "ptrace" and not json.loads(done.stdout)["events"]


@pytest.mark.skipif(os.getuid() != 0, reason="needs root to change user")
def test_an_unprivileged_user_gets_the_settings():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        found = checks(run(need("prlimit"), "--memlock=0", shutil.copy(ASMSCOPE, folder), "doctor",
                           "--json", cwd=folder, user=65534, group=65534, extra_groups=[]))
    if "paranoid is 2" not in found["perf_events"]["fact"]:
        pytest.skip("needs kernel.perf_event_paranoid=2")
    assert "sudo sysctl kernel.perf_event_paranoid=1" in found["kernel"]["remedies"]
    assert "sudo sysctl kernel.perf_event_paranoid=0" in found["all_processes"]["remedies"]
    assert found["kernel_symbols"]["allowed"] == "no"
    assert "perf_event_mlock_kb" in found["locked_memory"]["remedies"][-1]
