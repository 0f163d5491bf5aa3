"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DATASET = (
    "synthetic, a fetched set (nupt, fvrt or mmcbnu), a folder or zip archive of images, or a CSV manifest."
)
METHOD = (
    "NAME, NAME:key=value,key=value, A+B for a fusion, or module:object for your own. "
    "Default: the best that needs no training."
)
OneMethod = Annotated[str | None, Option(help=METHOD)]
MaxShift = Annotated[tuple[int, int] | None, Option(metavar="ROWS COLS", help="Default: the matcher's own.")]
Matcher = Annotated[str | None, Option(help="hamming, miura, subregion or global. Default: the paper's.")]
Paper = Annotated[int | None, Option(help="2019 or 2013, for a method that both use. Default: 2019.")]
Model = Annotated[
    Path | None, Option(help="Trained models: a run's folder, one from --save-model, or shipped.")
]
Cache = Annotated[Path | None, Option(help="Keep results and checkpoints here for the next call.")]
Curves = Annotated[Path | None, Option(help="Draw the DET and CMC curves and the histograms here.")]
Kinds = Annotated[
    list[str] | None,
    Option("--curve", help="det, roc, cmc, histogram or dir: draw it alone, a column wide. Repeatable."),
]
Table = Annotated[Path | None, Option(metavar="FILE", help="Write the results as .tex, .md or .csv.")]
Profile = Annotated[str | None, Option(help="quick or paper. Default: quick on synthetic, else paper.")]
Roi = Annotated[
    str | None, Option(help="traced (the default), traced-plain, kumar-zhou, none or module:function.")
]
Cropped = Annotated[bool, Option("--cropped", help="The images are finger regions already.")]
Pattern = Annotated[str | None, Option(help="Labels from paths, such as '{subject}/{finger}_{sample}.png'.")]
Seed = Annotated[int | None, Option(help="Seed for training. Default: 0.")]
Device = Annotated[str | None, Option(help="A torch device, such as cuda or cpu. Default: the best present.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
