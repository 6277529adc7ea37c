from msc_lib.sections.finder.outline import explain


def test_each_line_and_candidate_has_its_reason(labeler):
    note = "HISTORY: A cough.\nIt is worse at night.\n\nEXAM:\nLungs: clear\nPeak flow: 300\n\nPLAN:\n1. Imaging\n"
    assert [(each.text, each.reason) for each in explain(note, labeler.lexicon)] == [
        ("HISTORY", "section (in the table, the main style)"),
        ("It is worse at night.", "no header: not shaped like one, or a form field that the table lists"),
        ("EXAM", "section (in the table, the main style)"),
        ("Lungs", "subsection (in the table, a weaker style)"),
        ("Peak flow", "no header: label of a value (not in the table, a weaker style)"),
        ("PLAN", "section (in the table, the main style)"),
        ("Imaging", "no header: item of a list (in the table, a weaker style)"),
    ]
