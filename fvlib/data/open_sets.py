"""The databases that their publishers offer openly, and where downloads of them go."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

CHECKOUT = Path(__file__).parents[2]


@dataclass(frozen=True)
class OpenSet:
    name: str
    repository: str
    commit: str
    terms: str
    citation: str
    first_use: str = "fvlib evaluate"
    # A set on Hugging Face is one archive, which is read in place. No checksum of it is known.
    archive: str = ""
    holds: tuple[int, int] = (0, 0)  # fingers, and images of each, by which it is checked instead

    @property
    def host(self) -> str:
        return "Hugging Face" if self.archive else "GitHub"

    @property
    def url(self) -> str:
        if self.archive:
            return f"https://huggingface.co/datasets/{self.repository}/resolve/{self.commit}"
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}"

    @property
    def folder(self) -> Path:
        return data_home() / self.name

    def files(self) -> list[str]:
        return [self.archive] if self.archive else list(self.checksums())

    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each file, by its path in the repository."""
        lines = (Path(__file__).parent / "checksums" / f"{self.name}.txt").read_text("utf-8").splitlines()
        return {path: checksum for checksum, path in (line.split(maxsplit=1) for line in lines)}


OPEN_SETS = {
    "nupt": OpenSet(
        "nupt",
        "REN382333467/NUPT-FPV",
        "e9c9421cfe648e71ea0a689de295bc1d77df6a91",
        "Free for research. Do not redistribute. The repository holds the release agreement.",
        "Ren, Sun, Guo and Han, IEEE TIFS 17, 2022, doi:10.1109/TIFS.2022.3175599",
    ),
    "fvrt": OpenSet(
        "fvrt",
        "bmxbmx3/finger_vein_recognition",
        "b7680a864694c52bedd7e68bd35f77b55e5ec9ec",
        "For study and research only.",
        "The GitHub repository bmxbmx3/finger_vein_recognition",
    ),
    "mmcbnu": OpenSet(
        "mmcbnu",
        "luyu0311/MMCBNU_6000",
        "main",
        "Academic Free License 3.0, by the dataset's card.",
        "Lu, Xie, Yoon, Wang and Park, CISP 2013",
        archive="MMCBNU_6000.zip",
        holds=(600, 10),
    ),
    "chase": OpenSet(
        "chase",
        "HaoShilong0118/Dataset",
        "858b87db4f1c7fd181e11d8391835cf2b1d20fbb",
        "CC BY 4.0, Kingston University London. This is a copy of its CHASE_DB1.",
        "Fraz et al., IEEE Transactions on Biomedical Engineering 59, 2012",
        first_use="fvlib reproduce --dataset",
    ),
}


def data_home() -> Path:
    """`$FVLIB_DATA`, else `data/` in a checkout, else the user's cache folder."""
    if chosen := os.environ.get("FVLIB_DATA"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    return CHECKOUT / "data" if (CHECKOUT / "data" / "README.md").is_file() else user_cache_path("fvlib")
