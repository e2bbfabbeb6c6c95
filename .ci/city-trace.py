#!/usr/bin/env python3
"""Judges a trace of the city example against its SUMO network, using nothing of Mass.

Usage: city-trace.py NET.xml TRACE.csv. Prints its figures, and fails if a rule is broken.
"""

import csv
import itertools
import math
import sys
import xml.etree.ElementTree as ElementTree
from collections import Counter, defaultdict
from typing import Iterator, NamedTuple

# Half the length and half the width, in metres. A vehicle is a car unless it has a trailer.
CAR, LARGE, PERSON = (2.25, 0.9), (2.5, 1.0), 0.2
LONGEST_STAND, LEAST_VEHICLES, LEAST_SPEED, LAST_SECONDS = 300, 270, 3.5, 600

Point = tuple[float, float]


class Row(NamedTuple):
    kind: str
    id: int
    x: float
    y: float
    speed: float
    lane: str


class Net:
    def __init__(self, path: str) -> None:
        root = ElementTree.parse(path).getroot()
        self.shapes: dict[str, list[Point]] = {}
        self.edge: dict[str, str] = {}
        for edge in root.iter("edge"):
            for lane in edge.iter("lane"):
                points = [point.split(",") for point in lane.attrib["shape"].split()]
                self.shapes[lane.attrib["id"]] = [(float(it[0]), float(it[1])) for it in points]
                self.edge[lane.attrib["id"]] = edge.attrib["id"]
        for_cars = {it.attrib["id"] for it in root.iter("lane") if it.get("allow") not in ("bus", "pedestrian")}
        self.programs = {
            it.attrib["id"]: (float(it.get("offset", 0)), [(float(p.attrib["duration"]), p.attrib["state"]) for p in it.iter("phase")])
            for it in root.iter("tlLogic")
        }
        self.next: dict[str, list[str]] = defaultdict(list)
        self.lights: dict[str, tuple[str, int]] = {}
        self.leads_on: set[str] = set()
        self.is_led_to: set[str] = set()
        for it in root.iter("connection"):
            source, target = (f"{it.get(end)}_{it.get(end + 'Lane')}" for end in ("from", "to"))
            self.next[source].append(it.get("via", target))
            if it.get("tl"):
                self.lights[it.get("via", target)] = (it.attrib["tl"], int(it.attrib["linkIndex"]))
            if source in for_cars and target in for_cars:
                self.leads_on.add(it.attrib["from"])
                self.is_led_to.add(it.attrib["to"])

    def is_red(self, lane: str, time: float) -> bool:
        controller, index = self.lights[lane]
        offset, phases = self.programs[controller]
        time = (time - offset) % sum(seconds for seconds, _ in phases)
        for seconds, state in phases:
            time -= seconds
            if time < 0:
                return state[index] == "r"
        return False

    def ways(self, start: str, end: str, depth: int = 8) -> Iterator[list[str]]:
        """The lanes that are entered on each short way between two."""
        for lane in self.next[start] if depth else []:
            if lane == end:
                yield [lane]
            elif lane[0] == ":" or math.dist(self.shapes[lane][0], self.shapes[lane][-1]) < 15:
                yield from ([lane, *rest] for rest in self.ways(lane, end, depth - 1))

    def nearest(self, row: Row) -> tuple[float, Point]:
        """The distance from its lane, and the lane's direction there."""
        best = (math.inf, (1.0, 0.0))
        for (ax, ay), (bx, by) in itertools.pairwise(self.shapes[row.lane]):
            if length := math.hypot(bx - ax, by - ay):
                ux, uy = (bx - ax) / length, (by - ay) / length
                along = min(max((row.x - ax) * ux + (row.y - ay) * uy, 0), length)
                best = min(best, (math.hypot(ax + ux * along - row.x, ay + uy * along - row.y), (ux, uy)))
        return best


def overlap(net: Net, a: Row, b: Row, towing: set[int]) -> bool:
    def box(row: Row) -> tuple[Point, Point]:
        return net.nearest(row)[1], LARGE if row.id // 4 in towing else CAR

    dx, dy = b.x - a.x, b.y - a.y
    (ux, uy), (long, wide) = box(a)
    if b.kind == "pedestrian":
        outside = max(abs(dx * ux + dy * uy) - long, 0), max(abs(dy * ux - dx * uy) - wide, 0)
        return math.hypot(*outside) < PERSON
    (vx, vy), (other_long, other_wide) = box(b)
    cos, sin = abs(ux * vx + uy * vy), abs(ux * vy - uy * vx)
    return (
        abs(dx * ux + dy * uy) < long + other_long * cos + other_wide * sin
        and abs(dy * ux - dx * uy) < wide + other_long * sin + other_wide * cos
        and abs(dx * vx + dy * vy) < other_long + long * cos + wide * sin
        and abs(dy * vx - dx * vy) < other_wide + long * sin + wide * cos
    )


def overlaps(net: Net, rows: list[Row]) -> Iterator[tuple[Row, Row]]:
    towing = {row.id // 4 for row in rows if row.kind == "trailer"}
    cells = defaultdict(list)
    for row in rows:
        cells[row.x // 12, row.y // 12].append(row)
    for a in (row for row in rows if row.kind != "pedestrian"):
        for cell in itertools.product({(a.x - 5.5) // 12, (a.x + 5.5) // 12}, {(a.y - 5.5) // 12, (a.y + 5.5) // 12}):
            for b in cells.get(cell, ()):
                reach = 3.0 if b.kind == "pedestrian" else 5.5 * (a.id < b.id)
                if math.hypot(a.x - b.x, a.y - b.y) < reach and overlap(net, a, b, towing):
                    yield a, b


def seconds(path: str) -> Iterator[tuple[int, list[Row]]]:
    with open(path, newline="") as file:
        rows = csv.reader(file)
        if next(rows) != "time,kind,id,x,y,speed,lane".split(","):
            sys.exit("the header is wrong")
        for time, group in itertools.groupby(rows, lambda row: row[0]):
            moving = (it for it in group if it[1] != "parked")
            yield int(time), [Row(it[1], int(it[2]), float(it[3]), float(it[4]), float(it[5]), it[6]) for it in moving]


def judge(net: Net, trace: str) -> bool:
    broken: Counter[str] = Counter()

    def report(rule: str, time: int, *rows: Row) -> None:
        broken[rule] += 1
        if broken[rule] <= 5:
            print(f"{rule} at {time} s:", *(tuple(row) for row in rows))

    before: dict[int, Row] = {}
    gone: set[int] = set()
    resting: dict[int, tuple[int, Row]] = {}
    longest = {kind: (0, "") for kind in ("vehicle", "trailer", "pedestrian")}
    speeds: list[list[float]] = []
    passed = 0
    for time, rows in seconds(trace):
        for a, b in overlaps(net, rows):
            report("overlap", time, a, b)
        for row in rows:
            since, spot = resting.get(row.id, (time, row))
            if since == time or math.hypot(row.x - spot.x, row.y - spot.y) > 2:
                resting[row.id] = (time, row)
            elif time - since > longest[row.kind][0]:
                longest[row.kind] = (time - since, f"{row.lane} until {time} s")
            last = before.pop(row.id, None)
            if last is None:
                entry = row.kind != "pedestrian" and net.edge[row.lane] not in net.is_led_to
                if time > 0 and (row.id in gone or not entry):
                    report("appears", time, row)
                continue
            # With LOD a position is up to half a second old.
            most = 1.6 * (2.5 if row.kind == "pedestrian" else max(row.speed, last.speed) + 2.5)
            if math.hypot(row.x - last.x, row.y - last.y) > most:
                report("jump", time, last, row)
            if row.lane != last.lane and row.kind == "vehicle":
                ways = list(net.ways(last.lane, row.lane))
                lit = [[lane for lane in way if lane in net.lights] for way in ways]
                passed += any(lit)
                red = (any(net.is_red(it, time - 1) and net.is_red(it, time) for it in way) for way in lit)
                if ways and all(red):
                    report("red", time, last, row)
        for row in before.values():
            gone.add(row.id)
            if row.kind != "trailer" and net.edge[row.lane] in net.leads_on:
                report("vanishes", time, row)
        before = {row.id: row for row in rows}
        speeds.append([row.speed for row in rows if row.kind == "vehicle"])

    late = speeds[-LAST_SECONDS:]
    fewest, mean = min(map(len, late)), sum(map(sum, late)) / max(sum(map(len, late)), 1)
    print(f"at least {fewest} vehicles at {mean:.2f} m/s in the last {len(late)} s; {passed} lights passed, {len(gone)} exits")
    print("longest stands:", longest, "broken rules:", dict(broken) or "none")
    stands = max(it[0] for it in longest.values())
    return not broken and passed > 0 and stands < LONGEST_STAND and fewest >= LEAST_VEHICLES and mean >= LEAST_SPEED


if __name__ == "__main__":
    sys.exit(not judge(Net(sys.argv[1]), sys.argv[2]))
