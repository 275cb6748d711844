import sys

import pytest

from bench.measure import Failure, alternate, orphaned, peak_megabytes, ratio, seconds

LARGE = f"{sys.executable} -c 'b\"x\" * 100_000_000'"


def test_the_two_sides_take_turns_to_go_first():
    clock = iter(range(6))
    assert alternate(clock.__next__, clock.__next__, 3) == [(0, 1), (3, 2), (4, 5)]


def test_the_median_ratio_decides():
    pairs = [(1, 1), (4, 2), (90, 3)]
    assert ratio("", pairs, ("at most", 2), "s").met
    assert not ratio("", pairs, ("under", 2), "s").met
    assert "SHORT" in str(ratio("", pairs, ("at least", 3), "s"))


@pytest.mark.parametrize("command", ["false", "./absent", orphaned("false")])
def test_a_command_that_fails_gives_no_figure(command):
    with pytest.raises(Failure):
        seconds(command)


def test_peak_memory_leaves_out_an_orphan():
    assert peak_megabytes(LARGE) > 100
    assert peak_megabytes(orphaned(LARGE)) < 10
