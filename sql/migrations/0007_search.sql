-- For the viewer: its search by code and by the words of a term, and the access log's filter by user.

CREATE INDEX ON msc_data.note_segments (code) WHERE code IS NOT NULL;
CREATE INDEX ON msc_data.term_counts USING gin (string_to_array(translate(term, '''-/.', '    '), ' '));

DROP INDEX msc_data.note_accesses_reader_access_id_idx;
CREATE INDEX ON msc_data.note_accesses (lower(reader), access_id);

-- A segment from before revision 0004 has no assertion. In the family history it was never counted as the patient's.
CREATE FUNCTION msc_data.assertion_of(assertion text, negated boolean, topic text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(assertion, CASE WHEN negated THEN 'absent' WHEN topic = 'family_history' THEN 'family' ELSE 'present' END);
