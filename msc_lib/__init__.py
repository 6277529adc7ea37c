"""msc finds the problems and the sections of clinical notes. Start with `nlp = msc_lib.load()`."""

from typing import TYPE_CHECKING

__all__ = ["Code", "MscError", "Note", "Passage", "Pipeline", "Section", "Segment", "load"]

if TYPE_CHECKING:
    from msc_lib.api import Code, MscError, Note, Passage, Pipeline, Section, Segment, load
else:
    # DAG parsing and `msc --help` import this package, so numpy, numba and pandas load only when a name is used.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from msc_lib import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
