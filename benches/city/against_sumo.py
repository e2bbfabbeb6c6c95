#!/usr/bin/env python3
"""Compares the vehicle updates a second of the city example with SUMO's.

It needs `pip install eclipse-sumo sumolib` and a release build of the example. The method is in
docs/topics/gameplay/traffic.md. Besides the differences that it names, SUMO gives each vehicle a list
of edges, replaces one that reaches an exit, and teleports one that has stood for 300 s. Mass reads the
next lane from a shared table, lets the same entity enter again, and never jumps.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

import sumo
import sumolib

# Our default car, with a model that follows as ours does and with SUMO's own.
TYPE = 'length="4.5" width="1.8" minGap="2.5" tau="1" accel="2.6" decel="3" emergencyDecel="9"'
MODELS = ("Krauss", "IDM")


def routes(net_path: Path) -> list[str]:
    """The shortest route from each entry for cars to each exit that it can reach."""
    net = sumolib.net.readNet(str(net_path))
    edges = [edge for edge in net.getEdges() if edge.allows("passenger")]
    onward = {edge: edge.getAllowedOutgoing("passenger") for edge in edges}
    entries = [edge for edge in edges if not any(edge in targets for targets in onward.values())]
    exits = [edge for edge in edges if not onward[edge]]
    paths = (net.getShortestPath(a, b, vClass="passenger")[0] for a in entries for b in exits)
    return [" ".join(edge.getID() for edge in path) for path in paths if path]


def write_demand(path: Path, ways: list[str], model: str, vehicles: int, seconds: int) -> None:
    """The whole fleet wants to start at once; later trips wait for a place in it."""
    chance = random.Random(1)
    lines = ["<routes>", f'<vType id="car" carFollowModel="{model}" {TYPE}/>']
    lines += [f'<route id="r{nth}" edges={quoteattr(way)}/>' for nth, way in enumerate(ways)]
    # Only a little more than leave, so that SUMO spends no time on a long list of waiting ones.
    times = [0.0] * vehicles + [nth * 200 / vehicles for nth in range(seconds * vehicles // 200)]
    for nth, time in enumerate(times):
        where = 'departLane="best" departPos="random_free"' if nth < vehicles else 'departLane="best" departSpeed="max"'
        lines.append(f'<vehicle id="{nth}" type="car" route="r{chance.randrange(len(ways))}" depart="{time:.1f}" {where}/>')
    path.write_text("\n".join([*lines, "</routes>"]))


def run_sumo(net: Path, demand: Path, vehicles: int, seconds: int, rate: int) -> tuple[float, float]:
    """Its own figure for updates a second, which leaves out loading; and the mean vehicles on the road."""
    options = {"net-file": net, "route-files": demand, "step-length": 1 / rate, "end": seconds, "threads": 1}
    options |= {"max-num-vehicles": vehicles, "max-depart-delay": 5, "no-step-log": True, "no-warnings": True, "verbose": True}
    command = [str(Path(sumo.SUMO_HOME, "bin", "sumo")), *(f"--{key}={value}" for key, value in options.items())]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    updates, factor = (float(re.findall(rf"{name}: ([\d.]+)", output)[0]) for name in ("UPS", "Real time factor"))
    return updates, updates / (factor * rate)


def run_city(city: Path, net: Path, vehicles: int, seconds: int, rate: int) -> tuple[float, float]:
    options = {"net": net, "vehicles": vehicles, "seconds": seconds, "rate": rate, "threads": 1}
    options |= {"pedestrians": 0, "parked": 0, "out": os.devnull}
    command = [str(city), "--no-lod", "--json", *(f"--{key}={value}" for key, value in options.items())]
    report = json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    return report["mean_vehicles"] / report["ms_per_frame"] * 1000, report["mean_vehicles"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Compares vehicle updates a second with SUMO's.")
    parser.add_argument("net", type=Path)
    parser.add_argument("--city", type=Path, default=Path(__file__).parents[2] / "target/release/examples/city")
    parser.add_argument("--vehicles", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=10, help="steps of one simulated second")
    parser.add_argument("--turns", type=int, default=3)
    flags = parser.parse_args()
    load, ways = (flags.vehicles, flags.seconds, flags.rate), routes(flags.net)

    runs: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(flags.turns):
            runs.setdefault("Mass", []).append(run_city(flags.city, flags.net, *load))
            for model in MODELS:
                demand = Path(folder, "demand.rou.xml")
                write_demand(demand, ways, model, flags.vehicles, flags.seconds)
                runs.setdefault(f"SUMO, {model}", []).append(run_sumo(flags.net, demand, *load))
    rates = {name: statistics.median(it[0] for it in turns) for name, turns in runs.items()}
    print("simulator\tupdates a second\tmean vehicles\tMass / it")
    for name, rate in rates.items():
        print(f"{name}\t{rate:,.0f}\t{runs[name][0][1]:.0f}\t{rates['Mass'] / rate:.1f}")


if __name__ == "__main__":
    main()
