-- Every wording and header that an editor has typed. A generation keeps its corrections even after they are undone.
SELECT wording FROM msc.term_corrections
UNION SELECT header FROM msc.header_corrections
UNION SELECT correction ->> 0 FROM msc_data.generations, jsonb_array_elements(term_corrections) correction
