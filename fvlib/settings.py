"""The parameters of an experiment, and the two profiles."""

import re
from dataclasses import dataclass, field, fields, replace
from typing import Any

from fvlib.errors import InputError, require_choice


def _whole(default: Any, least: int, most: int = 10**9) -> Any:
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True)
class Settings:
    """The defaults are the `paper` profile. docs/commands.md describes each."""

    seed: int = _whole(0, 0)
    fingers: int = _whole(0, 0)
    images: int = _whole(0, 0)
    roi: str = "traced"
    cropped: bool = False
    pattern: str = ""
    votes: int = _whole(7, 4, 7)
    directions: int = _whole(4, 1, 16)
    sequence_length: int = _whole(11, 1, 39)
    patch_step: int = _whole(1, 1, 5)
    step_loss: bool = True
    steps: int = _whole(10_000, 1)
    stop_early: bool = False
    side_steps: int = _whole(10_000, 1)
    validate_every: int = _whole(250, 1)
    validation_pixels: int = _whole(5000, 5)
    sweep_lengths: tuple[int, ...] = _whole((3, 5, 7, 9, 11, 13, 15), 1, 39)
    sweep_steps: int = _whole(250, 1)
    sweep_fingers: int = _whole(50, 2)
    sweep_images: int = _whole(200, 4)
    threshold_images: int = _whole(660, 4)
    matcher: str = ""  # empty: the method's own
    max_shift: tuple[int, ...] = _whole((), 0)  # empty: the matcher's own
    timing_images: int = _whole(10, 1)
    halves: int = _whole(20, 1)
    seeds: int = _whole(1, 1, 100)

    def __post_init__(self) -> None:
        for name, values in (
            ("sequence_length", [self.sequence_length]),
            ("sweep_lengths", self.sweep_lengths),
        ):
            if not values or any(value % 2 == 0 for value in values):
                raise InputError(f"{name} must be odd, so that a sequence has a centre")
        if len(self.max_shift) not in (0, 2):
            raise InputError("max_shift takes two numbers, rows and columns, such as 10,30")

    @property
    def as_published(self) -> bool:
        """Whether all that the 2019 paper says of its method and matcher is as it says."""
        stated = (
            "votes",
            "directions",
            "sequence_length",
            "step_loss",
            "steps",
            "stop_early",
            "threshold_images",
        )
        matching = self.matcher in ("", "hamming") and self.max_shift in ((), (20, 60))
        return matching and all(getattr(self, name) == getattr(Settings(), name) for name in stated)


PROFILES = {
    "quick": Settings(
        fingers=12,
        images=3,
        steps=150,
        side_steps=25,
        validate_every=50,
        validation_pixels=400,
        sweep_lengths=(3, 7, 11),
        sweep_steps=25,
        sweep_fingers=3,
        sweep_images=6,
        timing_images=2,
    ),
    "paper": Settings(),
}


def default_profile(synthetic: bool) -> str:
    return "quick" if synthetic else "paper"


def make_settings(profile: str, /, **changes: object) -> Settings:
    """A profile with some parameters changed. Values may be text, as typed; None changes nothing."""
    require_choice("profile", profile, PROFILES)
    return with_changes(PROFILES[profile], **changes)


def with_changes(settings: Settings, /, **changes: object) -> Settings:
    parsed = {name: _parse(name, value) for name, value in changes.items() if value is not None}
    return replace(settings, **parsed)


def eq_17_settings(settings: Settings) -> Settings:
    """The settings for a step that is always eq. 17's: another matcher's range does not apply to it."""
    return settings if settings.matcher in ("", "hamming") else replace(settings, matcher="", max_shift=())


def _parse(name: str, value: object) -> Any:
    known = {item.name: item for item in fields(Settings)}
    require_choice("parameter", name, known)
    default, text = known[name].default, str(value).strip()
    if isinstance(default, str):
        return text
    if isinstance(default, bool):
        require_choice(f"value for {name}", text.lower(), ("true", "false"))
        return text.lower() == "true"
    (least, most), many = known[name].metadata["range"], isinstance(default, tuple)
    words = re.findall(r"[^\s,()\[\]]+", text) if many else [text]
    if not all(word.isdecimal() and least <= int(word) <= most for word in words):
        raise InputError(f"{name} takes whole numbers from {least} to {most:,}, got {value!r}")
    return tuple(map(int, words)) if many else int(text)
