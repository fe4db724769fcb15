"""Adapts vectors from relevance judgements, with toise and with a NumPy peer, and prints nDCG@10.

A set is a folder with documents.npy and, for `train` and for `test`, PART_queries.npy and
PART_qrels.tsv. That has a header and the columns query, document and relevance, with rows numbered
from 1. FOLDER is a set, or holds sets. The peer takes 100 steps of Adam on the contrastive loss,
with documents as the only negatives. It does not validate, and toise's seconds include that.
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from arena import print_header, print_row
from numpy.typing import NDArray

import toise

Rows = NDArray[np.float32]

DEPTH = 10
STEPS, BATCH, TEMPERATURE = 100, 1024, 0.05
SMALL_GALLERY = 2000  # Up to this many documents, all are negatives at every step.
MANY_PAIRS = 5000  # With fewer, the peer takes short steps and stays near the identity.
MEAN_DECAY, SQUARE_DECAY = 0.9, 0.999  # Adam's.


@dataclass
class Judged:
    queries: Rows
    qrels: NDArray[np.int64]  # A query, a document and a grade above 0. Positions start at 0.


def read(folder: Path, part: str) -> Judged:
    qrels = np.loadtxt(folder / f"{part}_qrels.tsv", np.int64, skiprows=1, ndmin=2) - [1, 1, 0]
    queries = np.load(folder / f"{part}_queries.npy").astype(np.float32)
    return Judged(queries, qrels[qrels[:, 2] > 0])


def lengths(rows: Rows) -> Rows:
    return np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def unit(rows: Rows) -> Rows:
    return rows / lengths(rows)


def nearest(queries: Rows, documents: Rows) -> NDArray[np.int64]:
    return np.argsort(-unit(queries) @ unit(documents).T, kind="stable")[:, :DEPTH]


def ndcg(found: NDArray[np.int64], test: Judged) -> float:
    """In per cent, and without toise's own measure."""
    grades: dict[int, dict[int, int]] = {}
    for query, document, grade in test.qrels.tolist():
        grades.setdefault(query, {})[document] = grade

    def gain(ranked: list[int]) -> float:
        return sum(grade / np.log2(rank + 2) for rank, grade in enumerate(ranked[:DEPTH]))

    scores = [
        gain([known.get(document, 0) for document in found[query]])
        / gain(sorted(known.values(), reverse=True))
        for query, known in grades.items()
    ]
    return 100 * float(np.mean(scores))


class Side:
    """The map of the queries or of the documents, with its state in Adam."""

    def __init__(self, rows: Rows) -> None:
        self.rows = unit(rows)
        self.start = np.eye(rows.shape[1], dtype=np.float32)
        self.matrix = self.start.copy()
        self.mean, self.square = np.zeros_like(self.start), np.zeros_like(self.start)

    def embed(self, chosen: NDArray[np.int64]) -> Rows:
        self.batch = self.rows[chosen]
        mapped = self.batch @ self.matrix
        self.lengths = lengths(mapped)
        self.embedded = mapped / self.lengths
        return self.embedded

    def descend(self, slopes: Rows, step: int, rate: float, pull: float) -> None:
        """`slopes` is the loss's gradient in the rows that were last embedded."""
        along = np.sum(slopes * self.embedded, axis=1, keepdims=True)
        gradient = self.batch.T @ ((slopes - along * self.embedded) / self.lengths)
        gradient += pull * (self.matrix - self.start)
        self.mean += (1 - MEAN_DECAY) * (gradient - self.mean)
        self.square += (1 - SQUARE_DECAY) * (gradient**2 - self.square)
        spread = np.sqrt(self.square / (1 - SQUARE_DECAY**step)) + 1e-8
        self.matrix -= rate / (1 - MEAN_DECAY**step) * self.mean / spread


def fit_peer(documents: Rows, train: Judged, query_only: bool) -> tuple[Rows, Rows]:
    """The matrices for queries and for documents."""
    rate, pull = (0.02, 0.001) if len(train.qrels) > MANY_PAIRS else (0.003, 0.03)
    asking, answering = Side(train.queries), Side(documents)
    generator = np.random.default_rng(0)
    for step in range(1, STEPS + 1):
        pairs = train.qrels[generator.permutation(len(train.qrels))[:BATCH]]
        askers, rows = np.unique(pairs[:, 0], return_inverse=True)
        if len(documents) > SMALL_GALLERY:
            gallery, columns = np.unique(pairs[:, 1], return_inverse=True)
        else:
            gallery, columns = np.arange(len(documents)), pairs[:, 1]
        asked, offered = asking.embed(askers), answering.embed(gallery)
        # The gradient in the cosines: their soft-max, less an equal share for each relevant one.
        slopes = np.exp((asked @ offered.T - 1) / TEMPERATURE)
        slopes /= slopes.sum(axis=1, keepdims=True)
        slopes[rows, columns] -= 1 / np.bincount(rows)[rows]
        slopes /= TEMPERATURE * len(askers)
        falling_rate = rate * (1 - step / (STEPS + 1))
        asking.descend(slopes @ offered, step, falling_rate, pull)
        if not query_only:
            answering.descend(slopes.T @ asked, step, falling_rate, pull)
    return asking.matrix, answering.matrix


def measure(folder: Path) -> None:
    documents = np.load(folder / "documents.npy").astype(np.float32)
    train, test = read(folder, "train"), read(folder, "test")
    cosine = ndcg(nearest(test.queries, documents), test)
    for query_only, name in (True, "Queries"), (False, "Both sides"):
        start = time.perf_counter()
        model = toise.Auto(query_only=query_only)
        model.fit(documents, queries=train.queries, qrels=train.qrels)
        seconds = time.perf_counter() - start
        own = ndcg(model.kneighbors(test.queries, DEPTH, return_distance=False), test)
        start = time.perf_counter()
        for_queries, for_documents = fit_peer(documents, train, query_only)
        peer_seconds = time.perf_counter() - start
        peer = ndcg(nearest(test.queries @ for_queries, documents @ for_documents), test)
        printed = 100 * model.report_["score"]
        scores = (f"{score:.1f}" for score in (cosine, own, printed, peer))
        print_row(folder.name, name, *scores, seconds, peer_seconds, peer_seconds / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder.resolve()
    sets = sorted(path.parent for path in folder.glob("**/documents.npy"))
    if not sets:
        parser.error(f"there is no documents.npy in {folder}, or below it")
    scores = "Cosine", "toise", "Printed by the fit", "Peer"
    print_header("Set", "Mapped", *scores, "Seconds", "Peer's seconds", "Ratio")
    for path in sets:
        measure(path)


if __name__ == "__main__":
    main()
