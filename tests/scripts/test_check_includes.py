import pytest

from support import ROOT, run


def check(folder, files, status):
    for path, headers in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text("".join(f"#include {header}\n" for header in headers))
    return run(ROOT / "scripts/check-includes", folder, status=status).stdout


def test_allowed_includes_pass(tmp_path):
    assert check(tmp_path, {
        "sample/a.c": ['"base/map.h"', '"binary/image.h"', '"process/launch.h"', "<sys/mman.h>"],
        "sample/result.h": ['"profile/profile.h"'],
        "view/a.c": ['"sample/result.h"', '"x86/print.h"'],
        "x86/a.c": ["<Zydis/Zydis.h>"],
        "cli/a.c": ['"process/launch.h"', '"view/json.h"', '"formats/folded.h"'],
    }, status=0) == ""


@pytest.mark.parametrize("files, message", [
    ({"base/a.c": ["<stdio.h>", '"x86/b.h"']}, "base/a.c:2: base/ may not include x86/b.h"),
    ({"code/a.h": ["<unwind/b.h>"]}, "code/ may not include unwind/b.h"),
    ({"code/a.c": ['"../view/b.h"'], "view/b.h": []}, "code/ may not include view/b.h"),
    ({"code/a.c": ["<elfutils/libdw.h>"]}, "only binary/ may"),
    ({"view/a.c": ['"cli/b.h"']}, "view/ may not include cli/b.h"),
    ({"view/a.c": ['"sample/b.h"'], "sample/b.h": ['"sample/c.h"'],
      "sample/c.h": ['"process/d.h"'], "process/d.h": []}, "brings in process/"),
    ({"utilities/a.c": []}, "has no rule"),
])
def test_forbidden_includes_fail(tmp_path, files, message):
    assert message in check(tmp_path, files, status=1)
