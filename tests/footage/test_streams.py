import io
import socket
import threading
import time
from contextlib import closing, suppress

import av
import numpy as np
import pytest
from navlens.agent.loading import load_agent
from navlens.app import setting_up
from navlens.app.access import is_local
from navlens.app.encoders import Encoders
from navlens.app.library import Library
from navlens.app.uploads import Uploads
from navlens.app.visit import Visit
from navlens.episodes.spectating import Spectator
from navlens.episodes.surveying import Method
from navlens.importers.footage.feeds import Feed, Stream
from navlens.recordings import open_recording
from PIL import Image
from starlette.requests import HTTPConnection


def jpeg(grey):
    Image.new("RGB", (64, 48), (grey,) * 3).save(buffer := io.BytesIO(), "JPEG")
    return buffer.getvalue()


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def test_only_the_newest_frame_is_taken_and_the_rest_are_counted():
    feed = Feed("webcam")
    for grey in (10, 20, 200):
        feed.offer_jpeg(jpeg(grey))
    assert (feed.take(0).mean(), feed.take(0), feed.dropped) == (200, None, 2)


def test_an_mjpeg_stream_that_breaks_is_opened_again_and_its_password_is_not_shown():
    def serve():
        for grey in (50, 150):
            with listener.accept()[0] as connection, suppress(OSError):
                connection.recv(4096)
                connection.sendall(
                    b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=f\r\n\r\n"
                )
                for _ in range(30):
                    part = b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg(grey))
                    connection.sendall(part + jpeg(grey) + b"\r\n")
                    time.sleep(0.01)

    def sees(grey):
        return (rgb := stream.take(0.1)) is not None and abs(rgb.mean() - grey) < 4

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with closing(Stream(f"http://me:secret@127.0.0.1:{listener.getsockname()[1]}/video")) as stream:
            stream.start()
            until(lambda: sees(50))
            assert "secret" not in until(lambda: "Reconnecting" in stream.trouble and stream.trouble)
            until(lambda: sees(150))


@pytest.mark.parametrize(
    "address", ["rtsp://me:secret#1@cam/a", "rtsp://cam/user=me&password=secret&a", "http://cam/a?key=secret"]
)
def test_no_form_of_password_reaches_a_streams_name(address):
    assert "secret" not in Stream(address).name and "://cam/" in Stream(address).name


def test_a_drop_that_broke_off_leaves_nothing_in_the_next():
    with closing(Uploads()) as uploads:
        uploads.new_file("old/0.png", 1, is_first=True).touch()
        uploads.new_file("new.mp4", 1, is_first=True).touch()
        assert uploads.finish().name == "new.mp4"


def test_a_video_plays_in_real_time_with_suggestions_and_drops_what_is_too_fast(write_video, tmp_path):
    stream = Stream(write_video(tmp_path / "a.mp4", 50, rate=50))
    with closing(Spectator(stream, Method("none", "none"), None, lambda: load_agent("random"))) as spectator:
        spectator.go("Walk on")
        until(lambda: spectator.state == "stopped")
    recording = open_recording(spectator.recording.path)
    assert recording.complete and recording[-1].action is None and recording[-1].decision.action is not None
    assert stream.dropped > 30 and np.mean(recording[-1].rgb) > 235


@pytest.mark.parametrize(
    "client, headers, expected",
    [
        ("127.0.0.1", {"host": "localhost:7860"}, True),
        ("::1", {"host": "[::1]:7860"}, True),
        ("192.0.2.9", {"host": "localhost:7860"}, False),
        ("127.0.0.1", {"host": "lab:80"}, False),
        ("127.0.0.1", {"host": "127.0.0.1:7860", "x-forwarded-for": "192.0.2.9"}, False),
    ],
)
def test_a_visitor_from_elsewhere_or_behind_a_proxy_is_not_local(client, headers, expected):
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    assert (
        is_local(HTTPConnection({"type": "http", "path": "/", "client": (client, 1), "headers": pairs}))
        == expected
    )


def test_a_remote_visitor_can_open_no_address_no_camera_and_no_code():
    with socket.create_server(("127.0.0.1", 0)) as own, closing(Visit(Library([]), Encoders())) as visit:
        for name in (f"HTTP://127.0.0.1:{own.getsockname()[1]}/a", "camera:0"):
            with visit.acting():
                setting_up.choose_scene(visit, name, "auto")
            assert "Only a user on the machine" in visit.notice and visit.stage.feed is None
        with visit.acting():
            setting_up.choose_agent(visit, "os:system")
        assert "not on offer" in visit.notice
        with visit.acting():
            visit.uploads.new_file("../../a.py", 1)
        assert "lies outside" in visit.notice


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_video_that_breaks_off_says_so(tmp_path, is_damaged):
    with av.open(str(path := tmp_path / "walk.mp4"), "w", options={"movflags": "faststart"}) as container:
        video = container.add_stream("libx264", 50, {"g": "1"}, width=64, height=48)
        for picture in np.random.default_rng(0).integers(0, 255, (30, 48, 64, 3), np.uint8):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(video.encode())
    path.write_bytes(path.read_bytes()[: -5000 if is_damaged else None] + b"\xff" * 5000 * is_damaged)
    with closing(Stream(path)) as stream:
        stream.start()
        until(lambda: stream.has_ended)
    assert ("walk.mp4 is damaged" in stream.error) == is_damaged
