-- Makes msc_data.billing agree with new_billing, touching only the rows that differ, and counts what has changed.
-- After an upgrade, what a code covers and explains may differ too, so then every row is written.
WITH removed AS (
    DELETE FROM msc_data.billing kept
    WHERE NOT EXISTS (SELECT FROM new_billing new WHERE (new.encounter_id, new.source) = (kept.encounter_id, kept.source))
    RETURNING encounter_id
),
due AS (
    SELECT new.*, is_changed
    FROM new_billing new
    LEFT JOIN msc_data.billing kept USING (encounter_id, source),
    LATERAL (SELECT (new.chapters, new.codes) IS DISTINCT FROM (kept.chapters, kept.codes) AS is_changed) compared
    WHERE is_changed OR %(rules_changed)s
),
written AS (
    INSERT INTO msc_data.billing (encounter_id, source, chapters, codes, covers, explains)
    SELECT encounter_id, source, chapters, codes,
           ARRAY(SELECT DISTINCT unnest(c.covers) FROM msc_data.billed_codes c WHERE c.name = ANY (due.codes)),
           ARRAY(SELECT DISTINCT unnest(c.explains) FROM msc_data.billed_codes c WHERE c.name = ANY (due.codes))
    FROM due
    ON CONFLICT (encounter_id, source) DO UPDATE SET
        (chapters, codes, covers, explains) = (excluded.chapters, excluded.codes, excluded.covers, excluded.explains)
)
SELECT (SELECT count(*) FROM removed) + (SELECT count(*) FROM due WHERE is_changed) AS admissions,
       count(*) AS codes, count(*) FILTER (WHERE NOT is_placed) AS unplaced_codes
FROM due
CROSS JOIN unnest(codes) billed (name)
JOIN msc_data.billed_codes USING (name)
WHERE is_changed
