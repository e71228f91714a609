import av
import numpy as np
import pytest
from navlens.recordings import open_recording


@pytest.fixture
def imported(navlens, tmp_path):
    """Imports a path without a depth model. The recording has the command's warnings."""

    def run(path, *options):
        out = tmp_path / "out" / f"{len([*tmp_path.glob('out/*')])}.mcap"
        model = () if "--depth-model" in options else ("--depth-model", "none")
        done = navlens("import", path, "--out", out, "--json", *model, *options)
        assert done.code == 0, done.err
        recording = open_recording(done.json()["recording"])
        recording.said, recording.report = " ".join(done.json()["warnings"]), done.json()
        return recording

    return run


@pytest.fixture
def write_video():
    def write(path, count, rate=10):
        with av.open(str(path), "w") as container:
            stream = container.add_stream("mpeg4", rate, width=64, height=48)
            for index in range(count):
                frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 5 * index % 256, np.uint8))
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write
