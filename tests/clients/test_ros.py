"""The ROS 2 example on the real rclpy, in one process and with discovery off, so that nothing leaves this machine."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from tests.service.wire import performance

from kinecue_client import Client

LISTENER = """
import json, runpy, sys
import rclpy
from std_msgs.msg import String
rclpy.init(args=["--ros-args", "-p", "session:=robot"])
node = runpy.run_path(sys.argv[1])["Gestures"]()
for topic in ("transitions", "command"):
    tell = lambda message, topic=topic: print(json.dumps([topic, message.data, node._events.connected]), flush=True)
    node.create_subscription(String, f"/kinecue/{topic}", tell, 100)
rclpy.spin(node)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or sys.version_info >= (3, 13), reason="rclpy has no wheel here")
def test_the_node_publishes_transitions_obeys_a_gesture_and_stops_when_the_stream_does(server, tmp_path):
    # Its wheels find their libraries only in an environment of their own, which is given ours as well.
    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "bin/python"
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "ros-rclpy[fastrtps]", "ros-std-msgs"], check=True)
    next(tmp_path.glob("lib/*/site-packages")).joinpath("ours.pth").write_text("\n".join(sys.path))
    environment = server.environment | {"KINECUE_URL": server.url, "ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}
    environment["ROS_LOG_DIR"] = str(tmp_path)
    example = Path(__file__).parents[2] / "examples/ros2_node.py"
    with psutil.Popen([python, "-c", LISTENER, example], stdout=subprocess.PIPE, env=environment) as node:
        try:
            heard = map(json.loads, node.stdout)
            assert next(text for _, text, connected in heard if connected) == "stop"
            with Client(server.url, server.token).produce("robot", model="moves", layout="kinect_v1") as producer:
                for joints, t in zip(performance().joints[:90], performance().t, strict=False):
                    producer.send(joints, t)
                    time.sleep(1 / 30)
            assert json.loads(next(text for topic, text, _ in heard if topic == "transitions"))["to"] == "wave"
            commands = (text for topic, text, _ in heard if topic == "command")
            assert "approach" in (next(commands), next(commands))
            assert "stop" in commands
        finally:
            for process in [*node.children(recursive=True), node]:
                process.kill()
