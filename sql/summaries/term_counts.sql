-- Mentions that are present, and their distinct patients, by term and chapter, from which keywords derive.
WITH by_patient AS (
    SELECT term, chapter, kind, count(*) AS mentions, sum((score * 1000)::integer) AS score_thousandths
    FROM {note_segments}
    JOIN {notes} USING (note_id)
    WHERE assertion = 'present' AND term <> '' AND {patients}
    GROUP BY patient_id, source, term, chapter, kind
)
INSERT INTO msc_data.term_counts AS kept
SELECT {generation}, term, chapter, {sign} * sum(mentions), {sign} * count(*), {sign} * sum(score_thousandths), kind
FROM by_patient
GROUP BY term, chapter, kind
ON CONFLICT ON CONSTRAINT term_counts_pkey DO UPDATE SET
    mentions = kept.mentions + excluded.mentions,
    patients = kept.patients + excluded.patients,
    score_thousandths = kept.score_thousandths + excluded.score_thousandths
