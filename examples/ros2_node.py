"""A ROS 2 node that publishes gestures, and drives a robot by the rules of robot.py.

    python ros2_node.py --ros-args -p session:=hall

/kinecue/transitions  std_msgs/String  Each transition as JSON, but no start that is stale.
/kinecue/command      std_msgs/String  What the robot should do, 20 times a second. Without it, the robot must stop too.
"""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String

from kinecue.protocol import Event
from kinecue_client import Client

COMMANDS = {"wave": "approach", "clap": "turn", "bow": "back away", "raise_arms": "stop"}
MAX_AGE_S = 0.5
MAX_SILENCE_S = 1.0


class Gestures(Node):
    def __init__(self) -> None:
        super().__init__("kinecue")
        self._session = self.declare_parameter("session", "demo").value
        self._transitions = self.create_publisher(String, "/kinecue/transitions", 100)
        self._commands = self.create_publisher(String, "/kinecue/command", 1)
        self._command = "stop"
        # `max_age` would hide a stale gesture, which may have meant "stop", so the age is checked below.
        self._events = Client().subscribe(self._session, on_gap=lambda gap: self._do("stop", "gestures were missed"))
        self._events.open()
        self.create_timer(0.05, self._poll)

    def _poll(self) -> None:
        while event := self._events.receive(timeout=0):
            self._obey(event)
        if self._events.silence(self._session) > MAX_SILENCE_S:
            self._do("stop", "the stream is lost")
        self._commands.publish(String(data=self._command))

    def _obey(self, event: Event) -> None:
        if event.to and event.age > MAX_AGE_S:
            if event.to in COMMANDS:
                self._do("stop", f"{event.to} came {event.age:.1f} s late")
            if event.from_ is None:
                return
            event = event.model_copy(update={"to": None, "reason": "finished"})  # It still ends what came before.
        self._transitions.publish(String(data=event.to_json()))
        if event.reason in ("body_lost", "stream_lost"):
            self._do("stop", "the person is lost")
        elif event.to in COMMANDS:
            self._do(COMMANDS[event.to], f"saw {event.to}")

    def _do(self, command: str, why: str) -> None:
        if command != self._command:
            self._command = command
            self.get_logger().info(f"{command}: {why}")


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Gestures())
