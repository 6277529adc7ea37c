SELECT * FROM msc.term_corrections ORDER BY corrected_at DESC, correction_id DESC
