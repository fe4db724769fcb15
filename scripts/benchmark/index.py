"""Compares the learner `index` with faiss's flat index, on 200,000 x 256 random floats.

index.py FOLDER   writes both indexes there, and prints a row of a table for each measurement
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np

import toise

ROWS, COLUMNS, QUERIES, ADDED, K = 200_000, 256, 1000, 1000, 10


def milliseconds(job: Callable[[], Any], repeats: int = 5) -> float:
    """The shortest of a few runs, in CPU time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
        del result
    return 1e3 * min(times)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(
    path: Path,
    load: Callable[[str], Any],
    search: Callable[[Any, Any], Any],
    add: Callable[[Any, Any], Any],
) -> dict[str, float]:
    queries = np.random.default_rng(1).standard_normal((QUERIES, COLUMNS), np.float32)
    before = resident_megabytes()
    index = load(str(path))
    found = {"File, MB": path.stat().st_size / 1e6, "Memory, MB": resident_megabytes() - before}
    found["Loading, ms"] = milliseconds(lambda: load(str(path)))
    found["One query, ms"] = milliseconds(lambda: search(index, queries[:1]))
    found["1,000 queries, ms"] = milliseconds(lambda: search(index, queries), 2)
    times = []
    for row in queries[:ADDED]:
        start = time.process_time()
        index = add(index, row[None])
        times.append(1e3 * (time.process_time() - start))
    found["Adding a row, median ms"] = float(np.median(times))
    found["The slowest of 1,000, ms"] = max(times)
    return found


def main(folder: Path) -> None:
    x = np.random.default_rng(0).standard_normal((ROWS, COLUMNS), np.float32)
    ours, theirs = folder / "index.npz", folder / "index.faiss"
    toise.Learner("index").fit(x).save(ours)
    flat = faiss.IndexFlatL2(COLUMNS)
    flat.add(x)
    faiss.write_index(flat, str(theirs))
    own = measure(
        ours, toise.load_model, lambda m, q: m.kneighbors(q, K), lambda m, r: m.with_rows(r)
    )
    peer = measure(
        theirs, faiss.read_index, lambda m, q: m.search(q, K), lambda m, r: m.add(r) or m
    )
    print("| 200,000 x 256 floats | toise | faiss |\n|---|---|---|")
    for name, value in own.items():
        print(f"| {name} | {value:.3g} | {peer[name]:.3g} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
