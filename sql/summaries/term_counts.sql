-- Mentions that are present, and their distinct patients, by term and chapter, from which keywords derive.
-- Segments are grouped by two numbers, which take far less memory than the five texts that they stand for.
WITH terms AS (
    SELECT label_id, min(label_id) OVER (PARTITION BY term, chapter, kind) AS first_label
    FROM {segment_labels}
    -- Not `assertion`, which is null in results from before revision 0004.
    WHERE shown_assertion = 'present' AND term <> ''
),
numbered_notes AS (
    SELECT note_id, dense_rank() OVER (ORDER BY patient_id, source) AS patient FROM {notes} WHERE {patients}
),
by_patient AS (
    SELECT first_label, count(*) AS mentions, sum((score * 1000)::integer) AS score_thousandths
    FROM {segment_spans}
    JOIN terms USING (label_id)
    JOIN numbered_notes USING (note_id)
    GROUP BY patient, first_label
),
by_term AS (
    SELECT first_label, sum(mentions) AS mentions, count(*) AS patients, sum(score_thousandths) AS score_thousandths
    FROM by_patient
    GROUP BY first_label
)
INSERT INTO msc_data.term_counts AS kept
SELECT {generation}, term, chapter, {sign} * mentions, {sign} * patients, {sign} * score_thousandths, kind
FROM by_term
JOIN {segment_labels} ON label_id = first_label
ON CONFLICT ON CONSTRAINT term_counts_pkey DO UPDATE SET
    mentions = kept.mentions + excluded.mentions,
    patients = kept.patients + excluded.patients,
    score_thousandths = kept.score_thousandths + excluded.score_thousandths
