"""The built package, and the runner of these tests."""

import os
import subprocess
import sys
from pathlib import Path

from toise import _core


def test_the_module_needs_no_call_that_differs_between_versions_of_python():
    """A format with "#" needs the calls *_SizeT before 3.13, whose headers no longer choose them.
    Without those calls, any such format fails the other tests."""
    assert b"_SizeT" not in Path(_core.__file__).read_bytes()


def test_a_package_that_was_built_and_does_not_import_fails_the_tests():
    script = Path(os.environ["TMPDIR"], "broken_test.py")
    script.write_text("import toise")
    hide = (
        "import sys, runpy; sys.modules['toise'] = None; runpy.run_module('tap', None, '__main__')"
    )
    done = subprocess.run([sys.executable, "-B", "-c", hide, script], capture_output=True)
    assert done.returncode != 0 and b"toise" in done.stderr and b"SKIP" not in done.stdout, done
