"""The built package, and the runner of these tests."""

import multiprocessing
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

from tap import FOLDER, fails

import toise
from toise import _core


def test_the_module_needs_no_call_that_differs_between_versions_of_python():
    """A format with "#" needs the calls *_SizeT before 3.13, whose headers no longer choose them.
    Without those calls, any such format fails the other tests."""
    assert b"_SizeT" not in Path(_core.__file__).read_bytes()


def test_a_forked_child_sets_its_limits_though_the_parent_is_fitting():
    is_fitting, has_forked = threading.Event(), threading.Event()

    def wait_for_fork(*progress):
        is_fitting.set()
        has_forked.wait()

    rows = [[k % 3, k % 7] for k in range(20)]
    fit = threading.Thread(target=toise.NCA(verbose=True).fit, args=(rows, [0, 1] * 10))
    with mock.patch("toise._parts.show_progress", wait_for_fork):
        fit.start()
        try:
            assert is_fitting.wait(60)
            with fails(ValueError, "another thread"):
                toise.configure(threads=1)
            child = multiprocessing.get_context("fork").Process(
                target=toise.configure, kwargs={"threads": 1}
            )
            child.start()
            child.join()
        finally:
            has_forked.set()
            fit.join()
    assert child.exitcode == 0


def test_a_package_that_was_built_and_does_not_import_fails_the_tests():
    script = FOLDER / "broken_test.py"
    script.write_text("import toise")
    hide = (
        "import sys, runpy; sys.modules['toise'] = None; runpy.run_module('tap', None, '__main__')"
    )
    done = subprocess.run([sys.executable, "-B", "-c", hide, script], capture_output=True)
    assert done.returncode != 0 and b"toise" in done.stderr and b"SKIP" not in done.stdout, done
