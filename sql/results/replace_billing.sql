-- Makes msc_data.billing equal to new_billing, touching only the rows that differ, and counts those.
WITH removed AS (
    DELETE FROM msc_data.billing kept
    WHERE NOT EXISTS (SELECT FROM new_billing new WHERE (new.encounter_id, new.source) = (kept.encounter_id, kept.source))
    RETURNING encounter_id
),
written AS (
    INSERT INTO msc_data.billing
    TABLE new_billing EXCEPT TABLE msc_data.billing
    ON CONFLICT (encounter_id, source) DO UPDATE SET chapters = excluded.chapters
    RETURNING encounter_id
)
SELECT (SELECT count(*) FROM removed) + (SELECT count(*) FROM written)
