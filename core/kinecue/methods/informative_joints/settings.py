"""What `--set` can change in the informative-joints judge."""

from typing import Literal

from pydantic import Field

from kinecue.method import Settings
from kinecue.skeleton import JOINTS


class JointsSettings(Settings):
    features: Literal["position", "velocity", "both", "crossed"] = Field(
        "crossed", description="`both` joins the two covariances, and `crossed` is one covariance of the two."
    )
    levels: int = Field(2, ge=1, le=3, description="The depth of the hierarchy: the whole, halves, quarters.")
    spacing: Literal["distance", "time"] = Field("distance", description="What the windows divide into equal parts.")
    overlap: bool = Field(True, description="Add a window across each boundary between two others.")
    descriptor: Literal["root", "plain"] = Field(
        "root", description="Matrix square roots that hold the posture too, or Cov3DJ's covariances on axes of [0, 1]."
    )
    selection: Literal["all", "fixed", "adaptive"] = Field("adaptive", description="How a class's joints are chosen.")
    count: int = Field(12, ge=1, le=len(JOINTS), description="The joints of each class under fixed selection.")
    share: float = Field(0.9, gt=0, le=1, description="The share of a class's movement that adaptive selection keeps.")
    either_side: bool = Field(True, description="Accept mirror images, unless they look like another class.")
    svm: Literal["linear", "rbf"] = Field("rbf", description="The kernel of the support vector machines.")
    penalty: float = Field(10.0, ge=1e-3, le=1e4, description="The SVM's cost of an error, known as C.")
    examples: int = Field(40, ge=1, le=1000, description="The most examples of one class to learn from.")
