"""Many live episodes in one server and one tab: do memory, threads and open files level off in both?

python benchmarks/endurance_live.py [EPISODES] [SEED]
"""

# pyright: reportMissingImports=false

import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from chromium import chromium
from endurance_page import live_page, restart, served, walk
from navlens.app.page import HOMES
from navlens.recordings import open_recording

STEPS = 2
ROUND = 10  # episodes, of which one is DyGeoVLN's and one is in another home
MOST_GROWTH = 0.03  # from the third quarter of the episodes to the fourth


def usage(name: str, processes: list[psutil.Process]) -> Counter[str]:
    total: Counter[str] = Counter()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total[f"{name}_mb"] += process.memory_full_info().pss >> 20
            total[f"{name}_threads"] += process.num_threads()
            total[f"{name}_files"] += process.num_fds()
    return total


def measure(episodes: int, seed: int, folder: Path) -> list[dict[str, int]]:
    """What the server and the browser hold after each episode."""
    rng, samples = random.Random(seed), []
    with served(folder, folder / "log") as (url, pid), chromium() as browser:
        page, server = live_page(browser, url), psutil.Process(pid)
        home = page.locator("#scene input").input_value()
        for episode in range(episodes):
            match episode % ROUND:
                case 0 if episode:
                    restart(page, "agent", "dygeovln")
                case 1:
                    restart(page, "agent", "random")
                case 5:
                    restart(page, "scene", home := rng.choice([x for x in HOMES if x != home]))
                case _:
                    restart(page)
            walk(page, STEPS)
            ours = psutil.Process().children(recursive=True)
            samples.append(
                usage("server", [server, *server.children(recursive=True)])
                | usage("browser", [each for each in ours if "chrom" in each.name()])
            )
            print(episode, time.strftime("%X"), *samples[-1].values(), file=sys.stderr)
    assert not (errors := (folder / "log").read_text()), errors
    recordings = [open_recording(path) for path in folder.glob("*.mcap")]
    assert [(len(each), each.complete) for each in recordings] == [(STEPS, True)] * episodes
    return samples


def main(episodes: int = 200, seed: int = 0) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        samples = measure(episodes, seed, Path(folder))
    quarters = {
        name: [round(np.median(part)) for part in np.array_split([each[name] for each in samples], 4)]
        for name in samples[0]
    }
    print(json.dumps(quarters))
    return all(fourth <= third * (1 + MOST_GROWTH) for *_, third, fourth in quarters.values())


if __name__ == "__main__":
    raise SystemExit(not main(*map(int, sys.argv[1:])))
