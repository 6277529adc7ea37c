"""Opens a stored colorer, with no torch."""

from msc_lib.coloring.presets import PRESETS
from msc_lib.coloring.result import Colorer
from msc_lib.errors import MscError
from msc_lib.models.files import Model


def open_colorer(model: Model) -> Colorer:
    if (preset := model.config["preset"]) not in PRESETS:
        raise MscError(f"The colorer's preset is {preset!r}, which this release does not know. Upgrade msc.")
    return PRESETS[preset].open_colorer(model)
