"""What people look like, and how their skeletons move as they walk, stand and talk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from .capsules import NOBODY, Capsules
from .homes.paints import Rgb, paint
from .labels import COLORS

MODEL_HEIGHT_M = 1.75  # the lengths below are those of a person this tall
STRIDE_M = 1.08  # two steps
SKINS = ((244, 208, 182), (230, 182, 146), (200, 146, 106), (156, 106, 74), (112, 76, 56))
HAIRS = ((40, 32, 30), (40, 32, 30), (92, 60, 38), (150, 84, 44), (214, 178, 106), (190, 190, 194))
TROUSERS = ((52, 68, 104), (82, 108, 146), (54, 56, 62), (186, 166, 132), (98, 104, 88))
SHOES = ((238, 238, 234), (44, 42, 44), (104, 68, 46))
HAIRCUTS = (  # where the hair's far end is, from the middle of the head, and its radius there
    (0, -0.012, -0.03, 0.088),
    (0, -0.012, -0.03, 0.088),
    (0, -0.05, -0.04, 0.102),
    (0, -0.16, -0.075, 0.085),
    (0, -0.13, -0.125, 0.035),
)


@dataclass(frozen=True)
class Person:
    activity: str  # "walking", "standing" or "talking"
    top_color: str  # one of COLORS
    height_m: float
    girth: float
    haircut: tuple[float, float, float, float]
    colors: dict[str, Rgb]  # of each part
    rhythm: float  # keeps people's gestures out of step with each other


class Stance(NamedTuple):
    x: float
    y: float
    z: float
    heading: float
    walked_m: float = 0.0
    swing: float = 0.0  # from 0 at rest to 1 in full stride


def dress(rng: Random, activity: str, top_color: str) -> Person:
    top, skin, trousers = paint(rng, top_color).rgb, rng.choice(SKINS), rng.choice(TROUSERS)
    colors: dict[str, Rgb] = {
        "top": top,
        "skin": skin,
        "trousers": trousers,
        "forearm": rng.choice((top, skin)),
        "shin": skin if rng.random() < 0.2 else trousers,
        "shoe": rng.choice(SHOES),
        "hair": rng.choice(HAIRS),
        "eye": (34, 30, 32),
        "lips": (0.8 * skin[0], 0.55 * skin[1], 0.6 * skin[2]),
    }
    height_m, girth = rng.uniform(1.55, 1.9), rng.uniform(0.92, 1.12)
    return Person(activity, top_color, height_m, girth, rng.choice(HAIRCUTS), colors, rng.uniform(0, 20))


def pose_figures(people: Sequence[Person], stances: Sequence[Stance], time_s: float) -> Capsules:
    if not people:
        return NOBODY
    ends, rgb, color = [], [], []
    for person, stance in zip(people, stances, strict=True):
        names, *joints = zip(*_body(person, stance, time_s + person.rhythm), strict=True)
        local = np.array(joints).transpose(1, 0, 2) * (person.height_m / MODEL_HEIGHT_M)
        local[..., 1] -= (local[..., 1] - local[..., 3]).min()  # the lower foot is on the floor
        sin, cos = math.sin(stance.heading), math.cos(stance.heading)
        turn = np.array([[-cos, 0, sin, 0], [0, 1, 0, 0], [-sin, 0, -cos, 0], [0, 0, 0, 1]])
        ends.append(local @ turn + (stance.x, stance.y, stance.z, 0))
        rgb += [person.colors[name] for name in names]
        color += [COLORS.index(person.top_color)] * len(names)
    feet = np.array([stance[:3] for stance in stances], np.float32)
    return Capsules(np.array(ends), np.array(rgb), np.array(color), feet)


Joint = tuple[float, float, float, float]  # to the left, up, forward, and the flesh's radius


def _bone(start: Joint, length: float, pitch: float, radius: float, outward: float = 0.0) -> Joint:
    """The far end of a bone that hangs from a joint, swung forward by `pitch`."""
    return (
        start[0] + outward,
        start[1] - length * math.cos(pitch),
        start[2] + length * math.sin(pitch),
        radius,
    )


def _body(person: Person, stance: Stance, time_s: float) -> list[tuple[str, Joint, Joint]]:
    phase = 2 * math.pi * stance.walked_m / (STRIDE_M * person.height_m / MODEL_HEIGHT_M)
    swing, girth = stance.swing, person.girth
    speaking = (person.activity == "talking") * (0.65 + 0.35 * math.sin(0.7 * time_s))
    sway = 0.012 * (swing * math.cos(phase) + (1 - swing) * math.sin(0.9 * time_s))
    lean = 0.03 * swing
    parts = [("top", (sway, 1.03, 0, 0.112 * girth), (sway, 1.33, lean, 0.116 * girth))]
    shoulders = []
    for side in (-1, 1):
        turn = phase + math.pi * (side > 0)
        reach = swing * math.sin(turn)
        hip = (sway + side * 0.078 * girth, 0.92, 0.015 * reach, 0.09 * girth)
        thigh = 0.31 * reach + 0.1 * swing
        # The knee bends most just after the toes leave the floor, and is straight when the heel lands.
        shin = thigh - swing * (0.1 + 0.9 * max(math.cos(turn + 0.45), 0) ** 2)
        knee = _bone(hip, 0.43, thigh, 0.06 * girth, side * 0.01)
        ankle = _bone(knee, 0.41, shin, 0.043)
        heel = (ankle[0], ankle[1] - 0.03, ankle[2] - 0.015, 0.048)
        roll = 0.8 * shin * (1 if shin > 0 else min(-shin / 0.7, 1) ** 2)
        toe = _bone(heel, 0.14, math.pi / 2 - 0.07 + roll, 0.038, side * 0.015)
        shoulder = (sway + side * 0.172 * girth, 1.395, lean - 0.02 * reach, 0.058 * girth)
        gesture = speaking * (0.75 + 0.35 * side * math.sin(2.3 * time_s) + 0.2 * math.sin(4.1 * time_s))
        arm = -0.3 * reach - 0.05 + 0.25 * gesture
        forearm = arm + 0.2 + 0.2 * swing - 0.2 * reach + 1.6 * gesture
        elbow = _bone(shoulder, 0.28, arm, 0.044 * girth, side * 0.045)
        wrist = _bone(elbow, 0.24, forearm, 0.031, side * 0.04 * gesture)
        palm = _bone(wrist, 0.03, forearm, 0.036)
        waist = (sway + side * 0.052 * girth, 1.01, 0, 0.104 * girth)
        parts += [
            ("top", waist, (sway + side * 0.072 * girth, 1.335, lean - 0.008 * reach, 0.105 * girth)),
            ("trousers", (sway, 0.93, -0.005, 0.105 * girth), hip),
            ("trousers", hip, knee),
            ("shin", knee, ankle),
            ("shoe", heel, toe),
            ("top", shoulder, elbow),
            ("forearm", elbow, wrist),
            ("skin", palm, _bone(palm, 0.07, forearm + 0.2, 0.026)),
        ]
        shoulders.append(shoulder)
    parts += [("top", (sway, 1.42, lean - 0.01, 0.065), shoulder) for shoulder in shoulders]
    parts.append(("skin", (sway, 1.45, lean, 0.05), (sway, 1.58, lean + 0.005, 0.044)))
    glance = (1 - swing) * (0.12 if speaking else 0.5) * math.sin(0.5 * time_s)
    mouth = 0.006 + 0.005 * speaking * abs(math.sin(9 * time_s))
    return parts + _head(person, (sway, 1.635, 1.4 * lean + 0.01), glance, mouth)


def _head(
    person: Person, centre: tuple[float, float, float], glance: float, mouth: float
) -> list[tuple[str, Joint, Joint]]:
    sin, cos = math.sin(glance), math.cos(glance)

    def at(x: float, y: float, z: float, radius: float) -> Joint:
        return centre[0] + x * cos + z * sin, centre[1] + y, centre[2] - x * sin + z * cos, radius

    return [
        ("skin", at(0, 0, 0, 0.095), at(0, -0.058, 0.018, 0.072)),
        ("hair", at(0, 0.024, -0.016, 0.099), at(*person.haircut)),
        ("skin", at(0, -0.012, 0.087, 0.01), at(0, -0.034, 0.094, 0.014)),
        ("lips", at(-0.016, -0.07, 0.084, mouth), at(0.016, -0.07, 0.084, mouth)),
        *(("eye", at(x, 0.0, 0.081, 0.011), at(x, -0.006, 0.081, 0.011)) for x in (-0.035, 0.035)),
    ]
