"""Writes figure.glb beside this file: a person of few triangles, with the clips Idle, Walk and Wave.

It is 1.75 m tall and faces +z. Its material Clothes is white, so that a game can tint it.
"""

import json
import struct
from collections.abc import Callable, Sequence
from math import cos, hypot, sin, tau
from pathlib import Path
from typing import Any, NamedTuple

Vector = tuple[float, float, float]
# For a phase from 0 to tau: the turn of each joint about x and about z, and how far the hips rise.
Motion = Callable[[float], tuple[dict[str, tuple[float, float]], float]]

SKIN, HAIR, TROUSERS, SHOES, WHITE = (0.72, 0.45, 0.32), (0.07, 0.04, 0.02), (0.05, 0.06, 0.1), (0.02,) * 3, (1.0,) * 3
SIDES = {"Left": 1, "Right": -1}

# Each joint's parent, and its place in the model.
JOINTS: dict[str, tuple[str | None, Vector]] = {"Hips": (None, (0, 0.95, 0)), "Chest": ("Hips", (0, 1.1, 0))}
for side, x in SIDES.items():
    JOINTS[side + "Arm"] = ("Chest", (0.21 * x, 1.42, 0))
    JOINTS[side + "Forearm"] = (side + "Arm", (0.23 * x, 1.13, 0))
    JOINTS[side + "Thigh"] = ("Hips", (0.085 * x, 0.9, 0))
    JOINTS[side + "Shin"] = (side + "Thigh", (0.09 * x, 0.5, 0))
NAMES = list(JOINTS)


class Ring(NamedTuple):
    centre: Vector
    wide: float
    deep: float
    colour: Vector
    joints: Sequence[str]


class Surface:
    def __init__(self) -> None:
        self.vertices: list[tuple[Vector, Ring]] = []
        self.triangles: list[tuple[int, int, int]] = []

    def tube(self, sides: int, rings: Sequence[Ring]) -> None:
        """Joins rings from the lowest up, and closes both ends."""
        first = len(self.vertices)
        for ring in rings:
            x, y, z = ring.centre
            angles = [tau * (nth + 0.5) / sides for nth in range(sides)]
            self.vertices += [((x + ring.wide * sin(it), y, z + ring.deep * cos(it)), ring) for it in angles]
        top = len(self.vertices) - sides
        for low in range(first, top, sides):
            for nth in range(sides):
                a, b = low + nth, low + (nth + 1) % sides
                self.triangles += [(a, b, b + sides), (a, b + sides, a + sides)]
        for nth in range(1, sides - 1):
            self.triangles += [(first, first + nth + 1, first + nth), (top, top + nth, top + nth + 1)]

    def normals(self) -> list[list[float]]:
        sums = [[0.0] * 3 for _ in self.vertices]
        for triangle in self.triangles:
            a, b, c = (self.vertices[it][0] for it in triangle)
            u, v = ([it[axis] - a[axis] for axis in range(3)] for it in (b, c))
            for corner in triangle:
                for axis in range(3):
                    sums[corner][axis] += u[axis - 2] * v[axis - 1] - u[axis - 1] * v[axis - 2]
        return [[part / hypot(*it) for part in it] for it in sums]


def surfaces() -> dict[str, Surface]:
    clothes, body = Surface(), Surface()
    trunk = [(0.86, 0.185, 0.125, "Hips"), (1.1, 0.16, 0.11, "Hips"), (1.4, 0.215, 0.125, "Chest"), (1.49, 0.09, 0.065, "Chest")]
    clothes.tube(6, [Ring((0, y, 0), wide, deep, WHITE, [joint]) for y, wide, deep, joint in trunk])
    head = [(1.47, 0.0, 0.04, SKIN), (1.55, 0.015, 0.082, SKIN), (1.67, 0.01, 0.1, SKIN)]
    hair = [(1.57, -0.05, 0.07, HAIR), (1.675, -0.005, 0.118, HAIR), (1.75, -0.005, 0.07, HAIR)]
    for rings in (head, hair):
        body.tube(6, [Ring((0, y, z), 0.92 * radius, radius, colour, ["Chest"]) for y, z, radius, colour in rings])
    for side, x in SIDES.items():
        arm, forearm, thigh, shin = (side + it for it in ("Arm", "Forearm", "Thigh", "Shin"))
        sleeve = [(0.24, 0.91, 0.045, [forearm]), (0.235, 1.13, 0.058, [arm, forearm]), (0.205, 1.44, 0.068, [arm])]
        clothes.tube(4, [Ring((out * x, y, 0), radius, radius, WHITE, joints) for out, y, radius, joints in sleeve])
        body.tube(4, [Ring((0.24 * x, y, 0), 0.03, deep, SKIN, [forearm]) for y, deep in ((0.79, 0.04), (0.92, 0.045))])
        leg = [(0.07, 0.055, [shin]), (0.5, 0.072, [thigh, shin]), (0.92, 0.098, [thigh])]
        body.tube(5, [Ring((0.087 * x, y, 0), 0.92 * radius, radius, TROUSERS, joints) for y, radius, joints in leg])
        body.tube(4, [Ring((0.087 * x, y, z), 0.068, deep, SHOES, [shin]) for y, z, deep in ((0, 0.05, 0.18), (0.09, 0.01, 0.1))])
    return {"Clothes": clothes, "Body": body}


def idle(phase: float) -> tuple[dict[str, tuple[float, float]], float]:
    turns = {"Chest": (0.02 * sin(phase), 0.02 * cos(phase))}
    for side, x in SIDES.items():
        turns |= {side + "Arm": (0.04 * sin(phase), 0.06 * x), side + "Forearm": (-0.15, 0)}
    return turns, 0.0


def walk(phase: float) -> tuple[dict[str, tuple[float, float]], float]:
    turns = {"Chest": (0.05, 0.02 * sin(phase))}
    for side, x in SIDES.items():
        ahead, swinging = x * sin(phase), max(0, x * cos(phase + 0.5))
        turns |= {side + "Thigh": (-0.4 * ahead - 0.1, 0), side + "Shin": (0.1 + 0.9 * swinging**2, 0)}
        turns |= {side + "Arm": (0.35 * ahead, 0.06 * x), side + "Forearm": (0.15 * ahead - 0.35, 0)}
    return turns, 0.018 * cos(2 * phase) - 0.018


def wave(phase: float) -> tuple[dict[str, tuple[float, float]], float]:
    raised = min(1, 2.5 * sin(phase / 2))
    return idle(phase)[0] | {"RightArm": (0, -2.2 * raised), "RightForearm": (0, (0.45 * sin(4 * phase) - 0.6) * raised)}, 0.0


class File:
    def __init__(self) -> None:
        self.bytes = bytearray()
        self.views: list[dict[str, Any]] = []
        self.accessors: list[dict[str, Any]] = []

    def add(self, rows: Sequence[Sequence[float]], code: str = "f") -> int:
        """Stores rows of floats, or of unsigned shorts for the code H, and gives their accessor."""
        rows = [struct.unpack(f"<{len(it)}{code}", struct.pack(f"<{len(it)}{code}", *it)) for it in rows]
        data = b"".join(struct.pack(f"<{len(it)}{code}", *it) for it in rows)
        self.accessors.append({
            "bufferView": len(self.views),
            "componentType": 5126 if code == "f" else 5123,
            "count": len(rows),
            "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[len(rows[0])],
            "min": [min(it) for it in zip(*rows)],
            "max": [max(it) for it in zip(*rows)],
        })
        self.views.append({"buffer": 0, "byteOffset": len(self.bytes), "byteLength": len(data)})
        self.bytes += data + bytes(-len(data) % 4)
        return len(self.views) - 1

    def primitive(self, surface: Surface, material: int) -> dict[str, Any]:
        rings = [ring for _, ring in surface.vertices]
        attributes = {
            "POSITION": self.add([at for at, _ in surface.vertices]),
            "NORMAL": self.add(surface.normals()),
            "COLOR_0": self.add([it.colour for it in rings]),
            "JOINTS_0": self.add([([NAMES.index(name) for name in it.joints] + [0] * 3)[:4] for it in rings], "H"),
            "WEIGHTS_0": self.add([([1 / len(it.joints)] * len(it.joints) + [0] * 3)[:4] for it in rings]),
        }
        indices = self.add([[corner] for it in surface.triangles for corner in it], "H")
        return {"attributes": attributes, "indices": indices, "material": material}

    def clip(self, name: str, seconds: float, motion: Motion) -> dict[str, Any]:
        steps = round(16 * seconds)
        times = self.add([[seconds * nth / steps] for nth in range(steps + 1)])
        poses = [motion(tau * nth / steps) for nth in range(steps + 1)]
        curves = [(0, "translation", [(0, JOINTS["Hips"][1][1] + rise, 0) for _, rise in poses])]
        for node, joint in enumerate(NAMES):
            halves = [[angle / 2 for angle in turns.get(joint, (0, 0))] for turns, _ in poses]
            turns = [(sin(x) * cos(z), sin(x) * sin(z), cos(x) * sin(z), cos(x) * cos(z)) for x, z in halves]
            curves.append((node, "rotation", turns))
        return {
            "name": name,
            "samplers": [{"input": times, "output": self.add(values)} for _, _, values in curves],
            "channels": [{"sampler": nth, "target": {"node": it[0], "path": it[1]}} for nth, it in enumerate(curves)],
        }


def node(name: str) -> dict[str, Any]:
    parent, place = JOINTS[name]
    origin = JOINTS[parent][1] if parent else (0, 0, 0)
    children = [nth for nth, it in enumerate(NAMES) if JOINTS[it][0] == name]
    return {"name": name, "translation": [a - b for a, b in zip(place, origin)]} | ({"children": children} if children else {})


def main() -> None:
    file, parts = File(), surfaces()
    binds = [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1] for _, (x, y, z) in JOINTS.values()]
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(NAMES)]}],
        "nodes": [*map(node, NAMES), {"name": "Figure", "mesh": 0, "skin": 0}],
        "skins": [{"joints": list(range(len(NAMES))), "inverseBindMatrices": file.add(binds)}],
        "meshes": [{"primitives": [file.primitive(it, nth) for nth, it in enumerate(parts.values())]}],
        "materials": [{"name": it, "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.9}} for it in parts],
        "animations": [file.clip("Idle", 3, idle), file.clip("Walk", 1, walk), file.clip("Wave", 2, wave)],
        "accessors": file.accessors,
        "bufferViews": file.views,
        "buffers": [{"byteLength": len(file.bytes)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", file.bytes)]
    body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
    Path(__file__).with_name("figure.glb").write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)


if __name__ == "__main__":
    main()
