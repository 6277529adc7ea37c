"""Labels each section whose header settles its topic, as the paper did by grouping identical headers."""

import pyarrow as pa
import pyarrow.compute as pc

from msc_lib.errors import MscError
from msc_lib.models.metric import Metric
from msc_lib.sections.params import SectionParams
from msc_lib.steps.sections.files import LABELED_FILE, SECTIONS_FOLDER, read_table
from msc_lib.store.workspace import Counts, Workspace

FEWEST_SECTIONS = 20


def label_by_header(work: Workspace, params: SectionParams) -> Counts:
    topics = {header: entry.certain_topic for header, entry in read_table(work).entries.items()}
    parts, found, known = [], 0, 0
    for sections in work.read_parts(SECTIONS_FOLDER):
        headers = sections["header"].to_pylist()
        found, known = found + len(headers), known + sum(header in topics for header in headers)
        topic = pa.array([topics.get(header) for header in headers], pa.string())
        parts.append(sections.append_column("topic", topic).filter(pc.field("topic").is_valid()))
    labeled = sum(map(len, parts))
    if labeled < FEWEST_SECTIONS:
        raise MscError(
            f"Only {labeled} of the {found} sections found have a header whose topic is known, and training needs "
            f"{FEWEST_SECTIONS}. Give it more notes with headers, or add corrections for your site's headers."
        )
    work.write_table(LABELED_FILE, pa.concat_tables(parts))
    work.write_metrics("label_by_header", [Metric("known_header_share", known / found, split=None)])
    return {"sections": found, "known_headers": known, "labeled": labeled}
