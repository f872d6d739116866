"""What `--set` can change in the elastic judge."""

from typing import Literal

from pydantic import Field

from kinecue.geometry.body import Alignment
from kinecue.method import Settings


class ElasticSettings(Settings):
    smoothing: float = Field(0.2, ge=0, le=2, description="The seconds over which each pose is averaged.")
    alignment: Alignment = Field("facing", description="Turn clips to face the sensor, or by the first pose's hips.")
    travel: float = Field(0.5, ge=0, le=1, description="The share of the hips' own movement that stays in the curve.")
    feet: bool = Field(False, description="Read the feet too, which trackers place badly. Ankles are always read.")
    steady: bool = Field(True, description="Give everyone an adult's proportions, and damp the joints that fidget.")
    posture: float = Field(
        0.6, ge=0, le=10, description="How much it counts where the joints are, beside their course."
    )
    points: int = Field(32, ge=8, le=100, description="The points of each curve.")
    registration: bool = Field(True, description="Find the best warp in time before each comparison.")
    parts: Literal["body", "limbs", "moving_limbs"] = Field("body", description="One curve, or one for each limb.")
    templates: Literal["examples", "class_means", "person_means"] = Field(
        "examples", description="Keep the examples, or Karcher means for each class, or for each class and person."
    )
    either_side: bool = Field(True, description="Accept mirror images, unless they look like another class.")
    neighbours: int = Field(8, ge=1, le=100, description="How many of the nearest templates vote.")
    vote: Literal["weighted", "majority"] = Field("weighted", description="Whether nearer templates count for more.")
    crowding: float = Field(0.3, ge=0, le=1, description="How much it counts against a template that many lie near it.")
    examples: int = Field(40, ge=1, le=1000, description="The most examples of one class to learn from.")
