"""Model-predictive control of a unicycle along a path. Points are metres forward and left."""

import numpy as np
from scipy.optimize import least_squares

from ...recordings.schema import TICK_S

HORIZON = 6  # ticks
FASTEST_M_S, FASTEST_RAD_S = 0.5, 0.9
ACROSS, TURNING = 5.0, 0.12  # the weights of straying from the path and of turning, beside falling behind


def roll_out(velocities: np.ndarray) -> np.ndarray:
    """(N, 3) forward, left and heading after each of (N, 2) ticks at a speed and a rate of turn."""
    metres, turns = velocities.T * TICK_S
    headings = turns.cumsum()
    chords, bearings = metres * np.sinc(turns / (2 * np.pi)), headings - turns / 2
    return np.column_stack(
        [(chords * np.cos(bearings)).cumsum(), (chords * np.sin(bearings)).cumsum(), headings]
    )


def follow(path: np.ndarray) -> tuple[float, float]:
    """The speed and rate of turn for the next tick, along an (N, 2) path that passes near the robot."""
    along_m = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())

    def at(metres: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(metres, along_m, axis) for axis in path.T])

    fine_m = np.linspace(0, along_m[-1], 200)
    here_m = fine_m[np.linalg.norm(at(fine_m), axis=1).argmin()]
    ahead_m = here_m + FASTEST_M_S * TICK_S * np.arange(1, HORIZON + 1)
    ahead_m = ahead_m.clip(max=along_m[-1])
    wanted, tangents = at(ahead_m), at(ahead_m + 0.1) - at(ahead_m - 0.1)
    normals = tangents[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-9)

    def errors(flat: np.ndarray) -> np.ndarray:
        off = roll_out(flat.reshape(-1, 2))[:, :2] - wanted
        return np.concatenate([off.ravel(), ACROSS * (off * normals).sum(1), TURNING * flat[1::2]])

    low, high = (np.tile(ends, HORIZON) for ends in ((0, -FASTEST_RAD_S), (FASTEST_M_S, FASTEST_RAD_S)))
    speed, turn = least_squares(errors, (low + high) / 2, bounds=(low, high), ftol=1e-3, max_nfev=20).x[:2]
    return float(speed), float(turn)
