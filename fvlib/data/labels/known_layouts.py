"""How the public databases name their files."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from fvlib.data.dataset import Sample, finger_type

NEVER = r"(?!)"


@dataclass(frozen=True)
class Layout:
    """`pattern` matches the end of a path, and names the subject, finger, session and sample in it."""

    name: str
    pattern: str
    exclude: str = NEVER  # below the folder that the user named
    cropped: str = NEVER  # anywhere in the path of an image that is a region already
    flat: bool = False  # names alone identify it, so it must be one folder that holds little else
    least_share: float = 0  # of a small tree's images that must fit, where a user's own names might by chance
    folder_a_finger: bool = False  # so a tree that fits in part can safely be read as the user's own
    types: dict[str, str] = field(default_factory=dict)  # of fingers whose names do not say
    sessions: dict[str, str] = field(default_factory=dict)  # of samples, where no folder says

    def sample(self, name: str, path: Path) -> Sample | None:
        # The whole path, because the user may have named a folder inside the layout.
        match = re.search(rf"/{self.pattern}\.\w+$", path.as_posix(), re.IGNORECASE)
        if not match or re.search(self.exclude, name, re.IGNORECASE):
            return None
        labels = match.groupdict()
        subject, finger, number = labels.get("subject", ""), labels["finger"], labels["sample"]
        hand, digit = finger_type(self.types.get(finger.lower(), finger))
        session = labels.get("session") or self.sessions.get(number, "1")
        finger = f"{subject}/{finger.lower()}" if subject else finger
        return Sample(name, path, finger, session, subject, number, hand=hand, digit=digit)

    def root(self, sample: Sample) -> str:
        """The folders above the part of a sample's path that the pattern reads."""
        return re.split(f"/{self.pattern}", Path(str(sample.source)).as_posix(), flags=re.IGNORECASE)[0]

    def is_cropped(self, sample: Sample) -> bool:
        return bool(re.search(self.cropped, Path(str(sample.source)).as_posix(), re.IGNORECASE))


LAYOUTS = (
    Layout("nupt", r"session(?P<session>[12])/fingervein/(?P<finger>\d{3})/\d{3}_(?P<sample>\d+)"),
    Layout(
        "hkpu",
        r"(?P<subject>\d+)/(?P<finger>f[12])/(?P<session>[12])/\d+_(?P<sample>\d+)_f[12]_[12]",
        exclude=r"(^|/)(processed|mask|[^/]*texture[^/]*)/",
        types={"f1": "left index", "f2": "left middle"},
    ),
    Layout(
        "sdumla",
        r"(?P<subject>\d{3})/(?P<finger>(left|right)/(index|middle|ring))_(?P<sample>\d+)",
        least_share=0.5,
    ),
    Layout(
        "mmcbnu",
        r"(?P<subject>\d{3})/(?P<finger>[lr]_(fore|middle|ring))/(?P<sample>\d+)",
        cropped=r"/rois(/[^/]+){3}$",
        least_share=0.98,
        folder_a_finger=True,
    ),
    Layout(
        "fv-usm",
        r"(?P<session>[12])(st|nd)_session/(raw_data|extractedvein)/(vein)?(?P<subject>\d{3})_(?P<finger>[1-4])"
        r"/(?P<sample>\d+)",
        cropped=r"/extractedvein(/[^/]+){2}$",
        types={"1": "left index", "2": "left middle", "3": "right index", "4": "right middle"},
    ),
    Layout(
        "utfvp",
        r"(\d{4}/)?(?P<subject>\d{4})_(?P<finger>[1-6])_(?P<sample>[1-4])_\d{6}-\d{6}",
        exclude=r"(^|/)[^/]*(annotation|mask)[^/]*/",
        types={"1": "left ring", "2": "left middle", "3": "left index"}
        | {"4": "right index", "5": "right middle", "6": "right ring"},
        least_share=0.5,
        sessions={"3": "2", "4": "2"},
    ),
    Layout(
        "vera",
        r"(?P<subject>\d{3})-[mf]/\d{3}_(?P<finger>[lr])_(?P<sample>[12])",
        exclude=r"(^|/)pa/",
        cropped=r"/cropped(/[^/]+){3}$",
        least_share=0.2,  # the cropped copies and the fakes are three quarters
        types={"l": "left index", "r": "right index"},
    ),
    Layout("fvrt", r"f(?P<finger>\d\d)(?P<sample>\d\d)(?=\.bmp)", cropped="", flat=True),
)
