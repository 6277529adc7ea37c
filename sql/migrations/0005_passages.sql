-- The passages of each chapter. Results from before this revision have none.

CREATE TABLE msc_data.note_passages (
    generation integer NOT NULL,
    start_offset integer NOT NULL,
    end_offset integer NOT NULL,
    score real NOT NULL,
    note_id text COLLATE "C" NOT NULL,
    chapter text COLLATE "C" NOT NULL
) PARTITION BY LIST (generation);
CREATE INDEX ON msc_data.note_passages (note_id);
DO $$
DECLARE
    kept integer;
BEGIN
    FOR kept IN SELECT generation FROM msc_data.generations LOOP
        EXECUTE format(
            'CREATE TABLE msc_data.note_passages_%s PARTITION OF msc_data.note_passages FOR VALUES IN (%1$s)', kept);
    END LOOP;
END $$;

CREATE VIEW msc.note_passages AS
SELECT p.note_id, n.subject_id, n.hadm_id, p.start_offset, p.end_offset, p.chapter, p.score
FROM msc_data.note_passages p
LEFT JOIN msc_data.notes n USING (note_id, generation)
WHERE p.generation = (SELECT generation FROM msc_data.publication);
CALL msc_data.describe('msc.note_passages', 'One run of sentences that the specialist of one chapter should read', '{
    "score": "How surely its sentences belong to the chapter, from 0.5 to 1"}');

-- Whichever reader role may read the segments of notes may read their passages.
DO $$
DECLARE
    reader name;
BEGIN
    FOR reader IN SELECT rolname FROM pg_roles WHERE rolname IN ('msc_reader', 'msc_text_reader')
                  AND has_table_privilege(oid, 'msc.note_segments', 'SELECT') LOOP
        EXECUTE format('GRANT SELECT ON msc.note_passages TO %I', reader);
    END LOOP;
END $$;
