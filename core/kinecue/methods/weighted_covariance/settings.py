"""What `--set` can change."""

from typing import Literal

from pydantic import Field

from kinecue.method import Settings
from kinecue.sensitivity import Sensitivity

MAX_TEMPLATES = 3000
MAX_DIMENSIONS = 24

Metric = Literal["stein", "affine-invariant"]


class CovarianceSettings(Settings):
    adjustable = ("sensitivity", "rule", "initial_s")

    eta: float = Field(0.95, gt=0, le=1, description="What is left of a frame's weight after 1/30 s. 1 never forgets.")
    frame_weights: bool = Field(True, description="Whether poses far from the neutral one count for more.")
    afresh: bool = Field(True, description="Whether the covariance starts afresh when the body comes to rest.")
    window_s: float = Field(0, ge=0, le=4, description="If not 0, a plain sliding window replaces both weights.")
    ridge: float = Field(0.003, ge=1e-4, le=1, description="What is added to each variance.")
    projection: Literal["learned", "pca"] = "learned"
    dimensions: int = Field(14, ge=2, le=MAX_DIMENSIONS, description="The size of a projected covariance.")
    metric: Metric = "stein"
    neighbours: int = Field(3, ge=1, le=20, description="Of each kind, in the affinity that the projection learns.")
    iterations: int = Field(30, ge=1, le=1000, description="The most steps of conjugate gradient.")
    templates: int = Field(1000, ge=1, le=MAX_TEMPLATES, description="The most to keep. Each class keeps one at least.")
    partial: bool = Field(True, description="Whether templates show actions under way, rather than whole ones.")
    rule: Literal["nearest", "boundary"] = Field("nearest", description="When the label may change.")
    initial_s: float = Field(1, ge=0, le=10, description="How long a new body is watched before it gets a label.")
    sensitivity: Sensitivity = Field("balanced", description="Sure against early.")
