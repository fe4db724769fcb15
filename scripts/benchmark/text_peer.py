"""The input and the peer of suites/text.lua.

text_peer.py FOLDER write makes the table of a million reviews, unless it is there.
text_peer.py FOLDER WORKLOAD [SHARE] times TfidfVectorizer on them, and prints as peers.py does.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np

ROWS, PRODUCTS, WORDS = 1_000_000, 100_000, 50_000
LETTERS = np.array(list("etaoinshrdlcumwfgypbvkjxqz"))


def zipf(count: int) -> np.ndarray:
    chances = 1 / np.arange(2, count + 2)
    return chances / chances.sum()


def write(path: Path) -> None:
    """A review has about 15 made-up words, the common ones short. Its rating is the sum of their
    effects and its product's, and of noise of deviation 1."""
    random = np.random.default_rng(0)
    lengths = 2 + random.poisson(np.log10(np.arange(1, WORDS + 1)) + 0.5)
    words = np.array(["".join(random.choice(LETTERS, n, p=zipf(len(LETTERS)))) for n in lengths])
    ends = np.cumsum(random.integers(5, 26, ROWS))
    starts = np.r_[0, ends[:-1]]
    drawn = random.choice(WORDS, ends[-1], p=zipf(WORDS))
    products = random.integers(PRODUCTS, size=ROWS)
    ratings = np.add.reduceat(random.normal(0, 0.5, WORDS)[drawn], starts)
    ratings += random.normal(size=PRODUCTS)[products] + random.normal(size=ROWS)
    with path.open("w") as file:
        file.write("review,product,rating\n")
        for start, end, product, rating in zip(starts, ends, products, ratings, strict=True):
            review = " ".join(words[drawn[start:end]].tolist()).capitalize()
            file.write(f"{review}.,p{product},{rating:.3f}\n")


def time_peer(path: Path, share: float) -> None:
    """Only the TF-IDF: toise's time also has the regression, the axes and the products."""
    import pandas
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    reviews = pandas.read_csv(path, nrows=int(share * ROWS))["review"]
    words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+", ngram_range=(1, 2))
    grams = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(3, 4))
    start = time.perf_counter()
    make_union(words, grams).fit_transform(reviews)
    seconds = time.perf_counter() - start
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"TfidfVectorizer,{seconds},{peak},")


def main(inputs: Path, command: str, share: str = "1") -> None:
    path = inputs / "reviews.csv"
    if not path.exists():
        write(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    if command != "write":
        time_peer(path, float(share))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
