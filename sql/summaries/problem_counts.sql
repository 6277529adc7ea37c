-- Each ICD-10-CM category in each admission, and in each patient's notes that belong to no admission.
-- For speed, patients and admissions go by numbers until the end, and what a label decides is worked out once.
-- The planner assumes that the array of note ids has ten. It then reads their segments by index, as it should, but it
-- would also join them by nested loops.
SET LOCAL enable_nestloop = off;
WITH numbered_notes AS (
    SELECT note_id, source, patient_id, encounter_id, note_date,
           (row_number() OVER (ORDER BY patient_id, source, note_date NULLS FIRST, note_id))::integer AS note_number,
           (dense_rank() OVER (ORDER BY patient_id, source))::integer AS patient,
           (dense_rank() OVER (ORDER BY patient_id, source, encounter_id))::integer AS admission
    FROM {notes}
    WHERE {patients}
),
labels AS MATERIALIZED (
    -- A mention weighs more where diagnoses are stated, and little in "morphine for pain" or "the hip was dislocated".
    SELECT label_id, code, assertion = 'present' AS is_present, assertion = 'absent' AS is_absent,
           assertion = 'possible' AS is_possible, assertion = 'hypothetical' AS is_hypothetical,
           assertion = 'family' AS is_family, code !~ '[.].*9$' AS is_specific,  -- a last 9 means "unspecified"
           CASE WHEN topic IN ('discharge_diagnoses', 'postoperative_diagnoses', 'diagnoses', 'assessment') THEN 8
                WHEN topic IN ('past_medical_history', 'course_of_care', 'preoperative_diagnoses') THEN 6
                WHEN topic IN ('allergies', 'medications', 'discharge_medications', 'family_history', 'anesthesia',
                               'procedure_description') THEN 1
                WHEN topic IN ('review_of_systems', 'physical_exam') THEN 2
                ELSE 4
           END AS topic_weight
    FROM {segment_labels}
    WHERE kind = 'problem' AND code IS NOT NULL
),
mentions AS (
    -- A guess weighs a quarter: a learned wording with a low score, or a bare word such as "stenosis".
    SELECT *, topic_weight * CASE WHEN score < 0.75 THEN 1 ELSE 4 END AS weight
    FROM {segment_spans}
    JOIN labels USING (label_id)
    WHERE note_id = ANY (ARRAY(SELECT note_id FROM numbered_notes))
),
by_code AS (
    SELECT patient, admission, code,
           count(*) FILTER (WHERE is_present) AS present,
           count(*) FILTER (WHERE is_absent) AS absent,
           count(*) FILTER (WHERE is_possible) AS possible,
           count(*) FILTER (WHERE is_hypothetical) AS hypothetical,
           count(*) FILTER (WHERE is_family) AS family,
           sum(weight) FILTER (WHERE is_present) AS weight,
           min(note_date) FILTER (WHERE is_present) AS first_date,
           max(note_date) FILTER (WHERE is_present) AS last_date,
           -- Arrays compare item by item. The best evidence is present, or else possible. Then it has a specific
           -- code that is no guess ("CKD 3b"), and is the weightiest, the longest, in the latest note, and first there.
           max(ARRAY[CASE WHEN is_present THEN 200 WHEN is_possible THEN 100 ELSE 0 END
                         + CASE WHEN is_specific AND weight > topic_weight THEN 50 ELSE 0 END + weight,
                     end_offset - start_offset, note_number, -start_offset]) AS evidence
    FROM mentions
    JOIN numbered_notes USING (note_id)
    GROUP BY admission, patient, code
),
-- A sum of bigints would be a numeric, which is slow.
by_category AS (
    SELECT patient, left(code, 3) AS icd_category, sum(present::integer)::integer AS present,
           sum(absent::integer)::integer AS absent, sum(possible::integer) AS possible,
           sum(hypothetical::integer) AS hypothetical, sum(family::integer) AS family,
           sum(weight::real) AS weight, min(first_date) AS first_date, max(last_date) AS last_date,
           max(evidence) AS evidence, (array_agg(code ORDER BY evidence DESC))[1] AS code,
           string_agg(code, ' ' ORDER BY evidence DESC) FILTER (WHERE present > 0) AS present_codes
    FROM by_code
    GROUP BY patient, left(code, 3), admission
),
with_totals AS (
    SELECT *, present > 0 AND evidence = max(evidence) OVER patient AS is_patients_best,
           sum(present) OVER patient AS patient_present, sum(absent) OVER patient AS patient_absent,
           min(first_date) OVER patient AS patient_first_date, max(last_date) OVER patient AS patient_last_date
    FROM by_category
    WINDOW patient AS (PARTITION BY patient, icd_category)
)
INSERT INTO {problem_counts} (
    generation, source, patient_id, encounter_id, icd_category, code, present_codes,
    present, absent, possible, hypothetical, family, note_id, start_offset, end_offset, priority,
    is_patients_best, patient_present, patient_absent, patient_first_date, patient_last_date
)
SELECT {generation}, source, patient_id, encounter_id, icd_category, p.code, present_codes,
       present, absent, possible, hypothetical, family, note_id, -evidence[4], -evidence[4] + evidence[2],
       -- One plain mention (16) gives a half, and each absent mention counts half as much against it.
       -- A diagnosis goes before a symptom, and both before a code that names no condition.
       weight / (weight + 16 + 8 * absent::real)
           * CASE WHEN i.is_vague THEN 0.4 WHEN starts_with(icd_category, 'R') THEN 0.7 ELSE 1 END,
       is_patients_best, patient_present, patient_absent, patient_first_date, patient_last_date
FROM with_totals p
JOIN numbered_notes n ON n.note_number = evidence[3]
LEFT JOIN msc_data.icd_codes i ON (i.code, i.icd_version) = (p.code, 10);
SET LOCAL enable_nestloop TO DEFAULT
