-- The sections of each header. One is in doubt when its header is unknown or its topic has a low score.
WITH by_patient AS (
    SELECT header, topic, known_header, count(*) AS sections, count(*) FILTER (WHERE parent IS NULL) AS top_level,
           sum((score * 1000)::integer) AS score_thousandths,
           count(*) FILTER (WHERE NOT known_header OR score < 0.6) AS doubtful
    FROM {note_sections}
    JOIN {notes} USING (note_id)
    WHERE header IS NOT NULL AND {patients}
    GROUP BY patient_id, source, header, topic, known_header
)
INSERT INTO msc_data.header_counts AS kept
SELECT {generation}, header, topic, known_header, {sign} * sum(sections), {sign} * sum(top_level), {sign} * count(*),
       {sign} * sum(score_thousandths), {sign} * sum(doubtful)
FROM by_patient
GROUP BY header, topic, known_header
ON CONFLICT ON CONSTRAINT header_counts_pkey DO UPDATE SET
    sections = kept.sections + excluded.sections,
    top_level_sections = kept.top_level_sections + excluded.top_level_sections,
    patients = kept.patients + excluded.patients,
    score_thousandths = kept.score_thousandths + excluded.score_thousandths,
    doubtful_sections = kept.doubtful_sections + excluded.doubtful_sections
