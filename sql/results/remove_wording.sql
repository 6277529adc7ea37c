-- Removes one of corrected_wordings.sql from wherever it is kept.
DELETE FROM msc.term_corrections WHERE wording = %(wording)s;
DELETE FROM msc.header_corrections WHERE header = %(wording)s;
UPDATE msc_data.generations SET term_corrections = (
    SELECT coalesce(jsonb_agg(correction ORDER BY place), '[]')
    FROM jsonb_array_elements(term_corrections) WITH ORDINALITY corrections (correction, place)
    WHERE correction ->> 0 <> %(wording)s
)
