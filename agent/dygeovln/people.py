"""The people around the agent, followed from frame to frame by its own tokens and depth."""

from dataclasses import dataclass

import numpy as np

from ...recordings.geometry import camera_pose, transform
from ..shapes import CELL, COLUMNS
from .percept import Pose, sorted_patches

HORIZON = 12  # steps
PERSONAL_SPACE_M = 0.68
STRIDE_M, TURN = 0.25, np.radians(15)
SIGHT_M = 5.0
SLOWEST_M, FASTEST_M = 0.08, 0.23  # a step: anything slower is noise on someone who stands


@dataclass
class _Track:
    position: np.ndarray
    velocity: np.ndarray
    sightings: int = 1
    doubt: float = 0.0  # it is dropped at 1

    @property
    def pace(self) -> np.ndarray:
        speed = float(np.linalg.norm(self.velocity))
        return self.velocity * (speed > SLOWEST_M) * min(1, FASTEST_M / (speed + 1e-9))


class People:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []

    def add(self, pose: Pose, rays: np.ndarray, depth_m: np.ndarray, shares: np.ndarray) -> None:
        """Take in a frame, given the (ROWS, COLUMNS) share of each patch that shows a person."""
        for track in self._tracks:
            track.position = track.position + track.pace
            ahead, left, _ = pose.localise(track.position)
            should_show = 0.4 < ahead < SIGHT_M and abs(left) < 0.8 * ahead
            track.doubt += 0.35 if should_show else 0.1 if track.pace.any() else 0.025
        unmatched = list(self._tracks)
        for found in transform(camera_pose(*pose), _detect(rays, depth_m, shares)):
            gaps_m = [np.linalg.norm(found - track.position) for track in unmatched]
            if min(gaps_m, default=np.inf) > 0.65:
                self._tracks.append(_Track(found, np.zeros(3)))
                continue
            track = unmatched.pop(int(np.argmin(gaps_m)))
            surprise = found - track.position
            gain = max(0.3, 0.7 / track.sightings)
            track.velocity = track.velocity + gain * (surprise + track.pace - track.velocity)
            track.position = track.position + 0.75 * surprise
            track.sightings, track.doubt = track.sightings + 1, 0.0
        self._tracks = [track for track in self._tracks if track.doubt < 1]

    def forecast(self, pose: Pose) -> np.ndarray:
        """(HORIZON + 1, P, 2): metres forward and left to each, now and at each coming step."""
        positions = np.array([track.position for track in self._tracks]).reshape(-1, 3)
        paces = np.array([track.pace for track in self._tracks]).reshape(-1, 3)
        return pose.localise(positions + np.arange(HORIZON + 1)[:, None, None] * paces)[..., :2]


def crowding(forecast: np.ndarray, angles: np.ndarray, lengths_m: np.ndarray) -> np.ndarray:
    """How far into people's personal space one would get by turning through each angle and walking on."""
    steps = np.arange(1, HORIZON + 1)
    walked_m = np.clip((steps - np.round(np.abs(angles) / TURN)[:, None]) * STRIDE_M, 0, lengths_m[:, None])
    path = walked_m[..., None] * np.stack([np.cos(angles), np.sin(angles)], 1)[:, None]
    gaps_m = np.linalg.norm(path[:, :, None] - forecast[1:], axis=-1).min(-1, initial=np.inf)
    return (np.maximum(0, 1 - gaps_m / PERSONAL_SPACE_M) * 0.88**steps).max(1)


def _detect(rays: np.ndarray, depth_m: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(P, 3) people in the camera's frame, at its height."""
    rows, columns = np.nonzero(shares > 0.3)
    if not len(rows):
        return np.zeros((0, 3))
    weights = shares[rows, columns]
    front_m = sorted_patches(depth_m)[rows * COLUMNS + columns, (weights * CELL**2 * 0.4).astype(int)]
    across = rays[0, :, 0].reshape(COLUMNS, CELL).mean(1)[columns]
    points = np.stack([across, 0 * across, 1 + 0 * across], 1) * (front_m[:, None] + 0.1)
    found, weights = [], weights * (front_m < SIGHT_M)
    while weights.sum() > 0.7:
        together = np.linalg.norm(points[:, None] - points, axis=-1) < 0.42
        group = weights * together[(together @ weights * (weights > 0)).argmax()]
        if group.sum() < 0.7:
            break
        found.append(group @ points / group.sum())
        weights = weights * (np.linalg.norm(points - found[-1], axis=1) > 0.5) * (group == 0)
    return np.array(found).reshape(-1, 3)
