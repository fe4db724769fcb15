"""network_peer.py INPUTS network: times in PyTorch the steps of contrastive with map.network."""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.neighbors import KNeighborsClassifier
from torch import nn

STEPS, BATCH, TEMPERATURE = 3000, 256, 0.1


def load(path: Path) -> tuple[torch.Tensor, torch.Tensor]:
    arrays = np.load(path)
    return torch.from_numpy(arrays["x"].astype("f")), torch.from_numpy(arrays["y"])


def fit(x: torch.Tensor, y: torch.Tensor, steps: int) -> nn.Module:
    layers = [nn.Linear(x.shape[1], 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU()]
    network = nn.Sequential(*layers, nn.Linear(128, 32))
    adam = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    itself = torch.eye(BATCH, dtype=torch.bool)
    for step in range(steps):
        adam.param_groups[0]["lr"] = 3e-3 * min(1, 2 * (1 - step / steps))
        batch = torch.randint(len(y), (BATCH,))
        unit = nn.functional.normalize(network(x[batch]))
        shares = ((unit / TEMPERATURE) @ unit.T).masked_fill_(itself, -1e4).softmax(1)
        found = (shares * (y[batch, None] == y[batch])).sum(1)
        adam.zero_grad()
        (-(found + 1e-9).log().mean()).backward()
        adam.step()
    return network


def main(inputs: Path) -> None:
    (x, y), (queries, labels) = load(inputs / "fashion.npz"), load(inputs / "fashion-test.npz")
    x, queries = x - x.mean(0), queries - x.mean(0)
    torch.manual_seed(0)
    fit(x, y, steps=3)
    start = time.perf_counter()
    network = fit(x, y, STEPS)
    seconds = time.perf_counter() - start
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with torch.no_grad():
        gallery, asked = (nn.functional.normalize(network(rows)).numpy() for rows in (x, queries))
    accuracy = KNeighborsClassifier(5).fit(gallery, y.numpy()).score(asked, labels.numpy())
    print(f"PyTorch,{seconds},{peak},{accuracy}")


main(Path(sys.argv[1]))
