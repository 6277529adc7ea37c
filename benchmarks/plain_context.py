"""The baseline for assertion: medspaCy's ConText and sections, with their shipped rules, given the gold spans.

It runs as a script in medspaCy's own venv. Its input is a JSON list of notes, each a text and its spans, and its output
is each span's assertion.
"""

import json
import sys

# In the order in which they count.
_ATTRIBUTES = {
    "is_family": "family",
    "is_hypothetical": "hypothetical",
    "is_negated": "absent",
    "is_uncertain": "possible",
}


def main() -> None:
    import medspacy
    from loguru import logger
    from spacy.util import filter_spans

    logger.remove()  # the sentence splitter logs every token
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
    stages = [nlp.create_pipe(name) for name in ("medspacy_context", "medspacy_sectionizer")]
    answers = []
    for text, offsets in json.load(sys.stdin):
        doc = nlp(text)
        spans = [doc.char_span(start, end, "PROBLEM", alignment_mode="expand") for start, end in offsets]
        doc.ents = filter_spans(spans)
        for stage in stages:
            doc = stage(doc)
        answers.append(
            [next((value for name, value in _ATTRIBUTES.items() if span._.get(name)), "present") for span in spans]
        )
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
