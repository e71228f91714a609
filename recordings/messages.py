"""The topics of a recording and their ROS 2 message definitions."""

from __future__ import annotations

FORMAT_VERSION = 1
FORMAT_METADATA = "navlens"  # the MCAP metadata record that holds `format_version`
STEP_NS = 250_000_000  # recordings run on simulated time: a step is stamped this long after the one before

HEADER = "/navlens/header"
STEP = "/navlens/step"
END = "/navlens/end"
IMAGE = "/camera/image/compressed"
CAMERA_INFO = "/camera/camera_info"
DEPTH = "/agent/depth"
ESTIMATED_POSE = "/agent/camera_pose"
TRUE_POSE = "/truth/camera_pose"

TYPES = {
    HEADER: "navlens_msgs/msg/Record",
    STEP: "navlens_msgs/msg/Record",
    END: "navlens_msgs/msg/Record",
    IMAGE: "sensor_msgs/msg/CompressedImage",
    CAMERA_INFO: "sensor_msgs/msg/CameraInfo",
    DEPTH: "sensor_msgs/msg/Image",
    ESTIMATED_POSE: "geometry_msgs/msg/PoseStamped",
    TRUE_POSE: "geometry_msgs/msg/PoseStamped",
}

_FIELDS = {
    "navlens_msgs/Record": "string json; uint8[] arrays",
    "builtin_interfaces/Time": "int32 sec; uint32 nanosec",
    "std_msgs/Header": "builtin_interfaces/Time stamp; string frame_id",
    "sensor_msgs/CompressedImage": "std_msgs/Header header; string format; uint8[] data",
    "sensor_msgs/Image": (
        "std_msgs/Header header; uint32 height; uint32 width; string encoding; uint8 is_bigendian; "
        "uint32 step; uint8[] data"
    ),
    "sensor_msgs/CameraInfo": (
        "std_msgs/Header header; uint32 height; uint32 width; string distortion_model; float64[] d; "
        "float64[9] k; float64[9] r; float64[12] p; uint32 binning_x; uint32 binning_y; "
        "sensor_msgs/RegionOfInterest roi"
    ),
    "sensor_msgs/RegionOfInterest": (
        "uint32 x_offset; uint32 y_offset; uint32 height; uint32 width; bool do_rectify"
    ),
    "geometry_msgs/PoseStamped": "std_msgs/Header header; geometry_msgs/Pose pose",
    "geometry_msgs/Pose": "geometry_msgs/Point position; geometry_msgs/Quaternion orientation",
    "geometry_msgs/Point": "float64 x; float64 y; float64 z",
    "geometry_msgs/Quaternion": "float64 x; float64 y; float64 z; float64 w",
}


def definition(message_type: str) -> str:
    """A type's fields, then those of each type that it uses, as MCAP's `ros2msg` encoding wants them."""
    names = [message_type.replace("/msg/", "/")]
    for name in names:
        names += [used for used in _FIELDS if f"{used} " in _FIELDS[name] and used not in names]
    first, *others = (_FIELDS[name].replace("; ", "\n") + "\n" for name in names)
    return first + "".join(f"{'=' * 80}\nMSG: {name}\n{text}" for name, text in zip(names[1:], others))
