-- Each ICD-10-CM category in each admission, and in each patient's notes that belong to no admission.
-- Hashing alone groups the segments, by code. Only the far fewer groups are sorted.
WITH numbered_notes AS (
    SELECT note_id, source, patient_id, encounter_id, note_date,
           (row_number() OVER (ORDER BY note_date NULLS FIRST, note_id))::integer AS note_number
    FROM {notes}
    WHERE {patients}
),
mentions AS (
    -- A mention weighs more where diagnoses are stated, and little in "morphine for pain" or "the hip was dislocated".
    -- It weighs a quarter if it is a guess: a learned wording with a low score, or one with the score of 0.85, which the
    -- vocabulary gives when it takes a sense or a site from the context, as for a bare "stenosis".
    SELECT note_id, code, assertion, start_offset, end_offset,
           CASE WHEN topic IN ('discharge_diagnoses', 'postoperative_diagnoses', 'diagnoses', 'assessment') THEN 8
                WHEN topic IN ('past_medical_history', 'course_of_care', 'preoperative_diagnoses') THEN 6
                WHEN topic IN ('allergies', 'medications', 'discharge_medications', 'family_history', 'anesthesia',
                               'procedure_description') THEN 1
                WHEN topic IN ('review_of_systems', 'physical_exam') THEN 2
                ELSE 4
           END * CASE WHEN score < 0.75 OR score = 0.85::real THEN 1 ELSE 4 END AS weight
    FROM {note_segments}
    WHERE kind = 'problem' AND code IS NOT NULL
      AND ({everyone} OR note_id = ANY (ARRAY(SELECT note_id FROM numbered_notes)))
),
by_code AS (
    SELECT patient_id, source, encounter_id, code,
           count(*) FILTER (WHERE assertion = 'present') AS present,
           count(*) FILTER (WHERE assertion = 'absent') AS absent,
           count(*) FILTER (WHERE assertion = 'possible') AS possible,
           count(*) FILTER (WHERE assertion = 'hypothetical') AS hypothetical,
           count(*) FILTER (WHERE assertion = 'family') AS family,
           sum(weight) FILTER (WHERE assertion = 'present') AS weight,
           min(note_date) FILTER (WHERE assertion = 'present') AS first_date,
           max(note_date) FILTER (WHERE assertion = 'present') AS last_date,
           -- Arrays compare item by item. The best evidence is present, or else possible. Then it is the weightiest,
           -- the longest ("acute systolic heart failure"), in the latest note, and the first in that note.
           max(ARRAY[CASE assertion WHEN 'present' THEN 200 WHEN 'possible' THEN 100 ELSE 0 END + weight,
                     end_offset - start_offset, note_number, -start_offset]) AS evidence
    FROM mentions
    JOIN numbered_notes USING (note_id)
    GROUP BY patient_id, source, encounter_id, code
),
by_category AS (
    SELECT patient_id, source, left(code, 3) AS icd_category, encounter_id, sum(present) AS present,
           sum(absent) AS absent, sum(possible) AS possible, sum(hypothetical) AS hypothetical, sum(family) AS family,
           sum(weight)::real AS weight, min(first_date) AS first_date, max(last_date) AS last_date,
           max(evidence) AS evidence, (array_agg(code ORDER BY evidence DESC))[1] AS code,
           string_agg(code, ' ' ORDER BY evidence DESC) FILTER (WHERE present > 0) AS present_codes
    FROM by_code
    GROUP BY patient_id, source, left(code, 3), encounter_id
),
with_totals AS (
    SELECT *, present > 0 AND evidence = max(evidence) OVER patient AS is_patients_best,
           sum(present) OVER patient AS patient_present, sum(absent) OVER patient AS patient_absent,
           min(first_date) OVER patient AS patient_first_date, max(last_date) OVER patient AS patient_last_date
    FROM by_category
    WINDOW patient AS (PARTITION BY patient_id, source, icd_category)
)
INSERT INTO msc_data.problem_counts (
    generation, source, patient_id, encounter_id, icd_category, code, present_codes,
    present, absent, possible, hypothetical, family, note_id, start_offset, end_offset, priority,
    is_patients_best, patient_present, patient_absent, patient_first_date, patient_last_date
)
SELECT {generation}, p.source, p.patient_id, p.encounter_id, icd_category, p.code, present_codes,
       present, absent, possible, hypothetical, family, note_id, -evidence[4], -evidence[4] + evidence[2],
       -- One plain mention (16) gives a half, and each denial counts half as much against it.
       -- A diagnosis goes before a symptom, and both before a code that names no condition.
       weight / (weight + 16 + 8 * absent::real)
           * CASE WHEN i.is_vague THEN 0.4 WHEN starts_with(icd_category, 'R') THEN 0.7 ELSE 1 END,
       is_patients_best, patient_present, patient_absent, patient_first_date, patient_last_date
FROM with_totals p
JOIN numbered_notes n ON n.note_number = evidence[3]
LEFT JOIN msc_data.icd_codes i ON (i.code, i.icd_version) = (p.code, 10)
