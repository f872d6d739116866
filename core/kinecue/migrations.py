"""Models of earlier formats, brought up to date as they are loaded."""

from pydantic import JsonValue

from kinecue.model_file import FORMAT, Manifest, Sections, broken

# What the networks of format 1 were trained with, and its rules for strict, balanced and eager. The marks at the ends
# of the dial, which it lacked, carry on in the same direction.
_CONSTANTS: JsonValue = {
    "rate": [15.0],
    "scales_s": [0.12, 0.4, 1.3],
    "values": [56],
    "components": [8],
    "age_edges_s": [0.2, 0.4, 0.65, 0.95, 1.3, 1.7, 2.2, 2.8, 3.6, 4.6, 6.0],
    "sketch_lags_s": [1.0, 8.0, 4.0, 0.08],
}
_DIAL = (0.995, 0.98, 0.2), (0.99, 0.94, 0.1), (0.915, 0.63, 0.05), (0.75, 0.45, 0.03), (0.6, 0.35, 0.02)
_NETWORKS = {"multiscale": "detector", "elastic": "spotter", "informative-joints": "spotter"}


def up_to_date(manifest: Manifest, sections: Sections) -> tuple[Manifest, Sections]:
    """Format 1 kept no takes, so its triggers go unchecked, as they did. Its forecast tried no other activity."""
    if manifest.format == FORMAT:
        return manifest, sections
    if manifest.method in _NETWORKS:
        section = sections[_NETWORKS[manifest.method]]
        sureness = section.raw_facts.get("sureness")
        if not isinstance(sureness, int | float) or not 0.1 <= sureness <= 1:
            raise broken("its sureness is missing, or out of range")
        dial: JsonValue = [[early, late * sureness, dwell_s, 1] for early, late, dwell_s in _DIAL]
        section.raw_facts = {"constants": _CONSTANTS, "dial": dial}
    forecast = tuple(row.model_copy(update={"false_triggers": None}) for row in manifest.forecast)
    return manifest.model_copy(update={"format": FORMAT, "forecast": forecast}), sections
