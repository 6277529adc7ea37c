"""The baseline for the whole job: medspaCy's sentences, a matcher of terms, ConText and sections.

It runs as a script in medspaCy's own venv. Its input is JSON with `terms` and `texts`. Its output has the CPU `seconds`
that the texts took once everything was loaded, and the number of `problems` that it found.
"""

import json
import sys
import time


def main() -> None:
    import medspacy
    from loguru import logger
    from medspacy.target_matcher import TargetRule

    logger.remove()  # the sentence splitter logs every token
    task = json.load(sys.stdin)
    nlp = medspacy.load()
    nlp.add_pipe("medspacy_sectionizer")
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, "PROBLEM") for term in task["terms"]])
    nlp(task["texts"][0])
    started = time.process_time()
    problems = sum(len(doc.ents) for doc in nlp.pipe(task["texts"]))
    json.dump({"seconds": time.process_time() - started, "problems": problems}, sys.stdout)


if __name__ == "__main__":
    main()
