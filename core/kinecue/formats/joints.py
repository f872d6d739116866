"""Putting a file's joints in the order of a layout, by their names, their numbers or their places."""

from collections.abc import Sequence

import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.names import matched, parsed
from kinecue.formats.source import Source, listed
from kinecue.layouts import Layout, builtin_layouts
from kinecue.messages import MAX_COORDINATE
from kinecue.plausibility import body_doubts, is_scrambled, on_its_side

_FEWEST_NAMES = 3
_WHOLE_BODIES = {
    33: (54, 75, 501, 511, 543, 553),  # MediaPipe Holistic: the pose, then hands of 21 and a face of 468 or 478.
    17: (26, 133, 136),  # Halpe and COCO-WholeBody.
}
"""By the size of a built-in layout, the sizes of the trackers' lists that begin with its joints."""
_JUDGED = 400
"""Sightings that are enough to choose a layout by."""


def by_name(
    source: Source, names: Sequence[str], parts: Sequence[str], values: Floats, stated: str | None
) -> tuple[Layout, Floats]:
    """The layout, and sightings × its joints × numbers as `Layout.seen` takes them.

    `values` is sightings × names × parts. The parts are "x" and "y", and perhaps "z" and "quality".
    """
    chosen = stated or source.options.layout
    layout = source.named_layout(chosen) if chosen else None
    places = matched(names, layout.tracker_names()) if layout else {}
    if not layout or len(places) < len(layout.joints):
        best = _best_named(names, parts)
        if not best and len(places) < _FEWEST_NAMES:
            return _by_number(source, names, parts, values, stated)
        layout = layout or _choose(source, best, parts, values)
        places = matched(names, layout.tracker_names())
        if best and len(places) < min(len(layout.joints), len(best[0][1])):
            raise source.error(
                f"names only {len(places)} joints of the layout {layout.name}, but {len(best[0][1])} of "
                f"another. Give --layout {' or '.join(other.name for other, _ in best)}."
            )
    _note_differences(source, names, layout, places)
    return layout, _in_own_order(source, layout, parts, gathered(values, places, layout))


def by_place(source: Source, values: Floats, stated: str | None = None) -> tuple[Layout, Floats]:
    """As `by_name`, for sightings × joints × 2, 3 or 4 numbers that are in the tracker's own order."""
    count = values.shape[1]
    layout = choose_by_place(source, {count: values}, f"{count} joints", stated)
    return layout, body_only(source, layout, values)


def by_place_in_rows(source: Source, rows: Floats, contents: str, stated: str | None) -> tuple[Layout, Floats, int]:
    """For rows of joint after joint behind up to two other numbers. Also gives how many of those there are."""
    chosen = stated or source.options.layout
    own = len(source.named_layout(chosen).joints) if chosen else None
    rising = (rows[1:, :2] < rows[:-1, :2]).sum(axis=0) <= len(rows) / 10
    shapes = {}
    for count in {len(layout.joints) for layout in _known_layouts(source, stated)} | {501, 543}:
        each, extra = divmod(rows.shape[1], count)
        if 2 <= each <= 4 and extra <= 2 and (count == own or rising[:extra].all()):
            shapes[count] = rows[:, extra:].reshape(len(rows), count, each)
    layout = choose_by_place(source, shapes, contents, stated)
    values = next(values for values in shapes.values() if _holds(layout, values))
    in_blocks = values.reshape(len(rows), values.shape[2], -1).swapaxes(1, 2)
    if is_scrambled(layout.skeleton(_seen(layout, values)), layout.skeleton(_seen(layout, in_blocks))):
        raise source.error(
            "seems to hold every x before every y. Put each joint's numbers together, or add a header like x0, x1, …"
        )
    return layout, body_only(source, layout, values), rows.shape[1] % values.shape[1]


def choose_by_place(source: Source, shapes: dict[int, Floats], contents: str, stated: str | None) -> Layout:
    """The layout that is asked for, if one of the ways to read the numbers suits it. Else the error names others."""
    chosen = stated or source.options.layout
    layout = source.named_layout(chosen) if chosen else None
    own = [values for values in shapes.values() if layout and _holds(layout, values)]
    if layout and own and (stated or _plausible(layout, own[0])):
        return layout
    holding = [
        (other, values) for other in builtin_layouts().values() for values in shapes.values() if _holds(other, values)
    ]
    holding.sort(key=lambda pair: on_its_side(pair[0], _seen(*pair)))
    fitting = [other for other, values in holding if _plausible(other, values)]
    if not layout:
        # Other trackers share their sizes, in other orders. None shares MediaPipe's.
        if len(fitting) == 1 and fitting[0].family.startswith("mediapipe"):
            source.note(f"is read as {fitting[0].name}, the only layout that fits its {contents}.")
            return fitting[0]
        raise source.layout_needed(contents, [other.name for other in fitting or [other for other, _ in holding]])
    if own and (not fitting or any(set(other.joints) == set(layout.joints) for other in fitting) or layout.depth):
        return layout  # The check of the whole recording says what is wrong with it.
    names = " or ".join(other.name for other in fitting)
    advice = (
        f"Give --layout {names}"
        if names
        else "Choose another --layout, or name a column that is no joint's with --column"
    )
    raise source.error(f"has {contents}, which cannot be the {len(layout.joints)} joints of {layout.name}. {advice}.")


def body_only(source: Source, layout: Layout, values: Floats) -> Floats:
    count = len(layout.joints)
    if values.shape[1] > count:
        source.note(f"has {values.shape[1]} joints. The first {count} are read as {layout.name}, and the rest dropped.")
    return values[:, :count]


def gathered(values: Floats, places: dict[int, int], layout: Layout) -> Floats:
    """The joints in the layout's order, with NaN for those that have no place among the values."""
    joints = values.take([places.get(joint, 0) for joint in range(len(layout.joints))], axis=1)
    joints[:, [joint for joint in range(len(layout.joints)) if joint not in places]] = np.nan
    return joints


def note_missing(source: Source, layout: Layout, places: dict[int, int]) -> None:
    missing = [name for joint, name in enumerate(layout.tracker_names()) if joint not in places]
    if missing:
        source.note(f"lacks {len(missing)} joints of {layout.name}, which count as unseen: {listed(missing)}.")


def _known_layouts(source: Source, stated: str | None) -> list[Layout]:
    chosen = stated or source.options.layout
    return [*builtin_layouts().values(), *([source.named_layout(chosen)] if chosen else [])]


def _holds(layout: Layout, values: Floats) -> bool:
    """Whether the numbers have a shape that the layout's tracker gives. No quality is negative."""
    _, count, each = values.shape
    wanted = len(layout.joints)
    if count != wanted and not (layout.family in builtin_layouts() and count in _WHOLE_BODIES.get(wanted, ())):
        return False
    if not 2 + layout.depth <= each <= 4 - layout.third_is_quality:
        return False
    return not (each == 4 - layout.third_is_quality and (values[:, :wanted, -1] < 0).any())


def _plausible(layout: Layout, values: Floats) -> bool:
    return not body_doubts(layout, _seen(layout, values))


def _seen(layout: Layout, values: Floats) -> Floats:
    return layout.seen(
        values[:: len(values) // _JUDGED + 1, : len(layout.joints)].clip(-MAX_COORDINATE, MAX_COORDINATE)
    )


def _best_named(names: Sequence[str], parts: Sequence[str]) -> list[tuple[Layout, dict[int, int]]]:
    """The built-in layouts that know the most of these names, those that lack the fewest joints first."""
    found = [
        (layout, matched(names, layout.joints))
        for layout in builtin_layouts().values()
        if layout.axes == "xyz" and ("z" in parts or not layout.depth)
    ]
    most = max(_FEWEST_NAMES, *(len(places) for _, places in found))
    return sorted(
        ((layout, places) for layout, places in found if len(places) == most), key=lambda pair: len(pair[0].joints)
    )


def _choose(source: Source, best: list[tuple[Layout, dict[int, int]]], parts: Sequence[str], values: Floats) -> Layout:
    whole = [(layout, places) for layout, places in best if len(places) == len(layout.joints)]
    deep = [(layout, places) for layout, places in best if not ("z" in parts and layout.third_is_quality)]
    candidates = whole or deep or best
    sample = values[:: len(values) // _JUDGED + 1]
    fitting = [
        layout
        for layout, places in candidates
        if _plausible(layout, _in_own_order(source, layout, parts, gathered(sample, places, layout)))
    ]
    if len(fitting) > 1:
        raise source.layout_needed(f"{values.shape[1]} named joints", [layout.name for layout in fitting])
    # Where none fits, the check of the whole recording says why.
    return fitting[0] if fitting else candidates[0][0]


def _by_number(
    source: Source, names: Sequence[str], parts: Sequence[str], values: Floats, stated: str | None
) -> tuple[Layout, Floats]:
    """Names like x12 or pose_12_x. Beside the body's there may be others, such as hand_0_12_x."""
    groups: dict[tuple[object, ...], dict[int, int]] = {}
    for place, name in enumerate(map(parsed, names)):
        if not any(name):  # pandas calls repeated columns x, x.1, x.2.
            groups.setdefault(("", "", ()), {}).setdefault(0, place)
        if name.numbers:
            groups.setdefault((name.side, name.letters, name.numbers[:-1]), {})[name.numbers[-1]] = place
    sizes = {len(layout.joints) for layout in _known_layouts(source, stated)}
    # The body's group has no word but `pose` or the like, or has the size of a layout, or comes first.
    ranked = sorted(groups, key=lambda group: (any(group[:2]), len(groups[group]) not in sizes))
    numbered = groups[ranked[0]] if ranked else {}
    if len(numbered) < _FEWEST_NAMES:
        raise source.error(
            f"has joints with names that no built-in layout knows: {listed(names)}. Name them like left_wrist, or "
            "list them in a layout's file and give that with --layout."
        )
    chosen = stated or source.options.layout
    layout = source.named_layout(chosen) if chosen else None
    first, last = min(numbered), max(numbered)
    if first > 1 or last - first >= len(numbered):
        if not layout or last >= len(layout.joints):
            raise source.error(
                f"has some of the joints from number {first} to {last}. Give the layout that counts them from 0 "
                "with --layout."
            )
        _note_differences(source, names, layout, numbered)
        return layout, _in_own_order(source, layout, parts, gathered(values, numbered, layout))
    _note_dropped(source, names, numbered)
    values = values[:, [numbered[number] for number in sorted(numbered)]]
    if layout:
        return by_place(source, _in_own_order(source, layout, parts, values), stated)
    layout, _ = by_place(source, values if "z" in parts else values[..., :2])
    return layout, _in_own_order(source, layout, parts, values[:, : len(layout.joints)])


def _in_own_order(source: Source, layout: Layout, parts: Sequence[str], values: Floats) -> Floats:
    """From numbers whose names say what they are to the order in which the layout's tracker gives them."""
    if layout.depth and "z" not in parts:
        flat = [other.name for other in builtin_layouts().values() if not other.depth and other.joints == layout.joints]
        raise source.error(
            f"has no z, which the layout {layout.name} needs. Give --layout {' or '.join(flat) or 'a 2D one'}."
        )
    if "quality" in parts and layout.third_is_quality:
        values = values[..., [0, 1, -1]]
    elif "quality" in parts and "z" not in parts:
        values = values[..., [0, 1, 2, 2]]  # In the place of z, which such a layout ignores.
    return values[..., [1, 0, *range(2, values.shape[2])]] if not layout.depth and layout.axes == "yxz" else values


def _note_differences(source: Source, names: Sequence[str], layout: Layout, places: dict[int, int]) -> None:
    note_missing(source, layout, places)
    _note_dropped(source, names, places)


def _note_dropped(source: Source, names: Sequence[str], places: dict[int, int]) -> None:
    used = set(places.values())
    extra = [name for place, name in enumerate(names) if place not in used]
    if extra:
        source.note(f"has {len(extra)} joints that are not in its layout, and are dropped: {listed(extra)}.")
