"""Runs a Python test file's functions test_*, and prints TAP. Their names state behaviours."""

import contextlib
import os
import re
import runpy
import subprocess
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

# tests/run-one gives each test file an empty folder of its own.
FOLDER = Path(tempfile.gettempdir())


@contextlib.contextmanager
def fails(kind, *fragments):
    """The block must raise this kind of exception, with all the fragments in its message."""
    try:
        yield
    except kind as error:
        assert all(fragment in str(error) for fragment in fragments), str(error)
    else:
        raise AssertionError(f"no {kind.__name__} was raised")


@contextlib.contextmanager
def recorded_warnings():
    """Gives a list, which collects every warning of the block."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


def command(*arguments):
    """Runs the toise command in FOLDER, and returns its output. It must succeed."""
    words = ["toise", *map(str, arguments)]
    done = subprocess.run(words, cwd=FOLDER, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def main(path):
    # A build without Python is skipped. If the build has the package, it must import.
    settings = Path(os.environ["TOISE_BUILD"], "CMakeCache.txt").read_text()
    if not re.search(r"^TOISE_PYTHON:\w+=(ON|1|TRUE|YES)$", settings, re.MULTILINE | re.I):
        print("1..0 # SKIP built without TOISE_PYTHON")
        return 0
    found = runpy.run_path(path)
    tests = {n[5:].replace("_", " "): test for n, test in found.items() if n.startswith("test_")}
    tests |= found.get("TESTS", {})
    assert tests, f"{path} has no tests"
    failures = 0
    for number, (name, test) in enumerate(tests.items(), 1):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                test()
            print(f"ok {number} - {name}", flush=True)
        except Exception:
            failures += 1
            print(f"not ok {number} - {name}", flush=True)
            print("# " + traceback.format_exc().replace("\n", "\n# "), file=sys.stderr)
    print(f"1..{len(tests)}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
