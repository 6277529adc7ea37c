"""One long admission, added to the sample notes so that tests know what it says."""

PATIENT, ADMISSION, FIRST_ROW, NOTES = 99_000_001, 99_000_002, 99_000_100, 20
AWKWARD_ID = str(FIRST_ROW)
AWKWARD = (
    '\nChief Complaint:\r\nAtrial fibrillation. <script>alert(1)</script> &amp; "µg" 😀\rWalks daily.\r\n\r\n'
    "Family History:\nMother had diabetes mellitus.\n\n"
    "ZEBRA CHECKLIST:\nAll done.\n\n"
    "Assessment and Plan:\nCongestive heart failure is worse. No pneumonia. Acute renal failure. Give albuterol."
)
DAILY = "ZEBRA CHECKLIST:\nSlept well.\n\nAssessment:\nAtrial fibrillation persists. Family visited."
BILLED = ("42731", "5715")  # circulatory, which the notes speak of, and digestive, which they do not


def add_long_stay(cursor):
    cursor.executemany(
        """INSERT INTO mimiciii.noteevents (row_id, subject_id, hadm_id, chartdate, category, text)
           VALUES (%s, %s, %s, date '2150-01-01' + %s, 'Physician ', %s)""",
        [(FIRST_ROW + day, PATIENT, ADMISSION, day, DAILY if day else AWKWARD) for day in range(NOTES)],
    )
    cursor.executemany(
        """INSERT INTO mimiciii.diagnoses_icd (row_id, subject_id, hadm_id, seq_num, icd9_code)
           VALUES (%s, %s, %s, %s, %s)""",
        [(FIRST_ROW + place, PATIENT, ADMISSION, place, code) for place, code in enumerate(BILLED, 1)],
    )
