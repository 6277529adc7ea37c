DELETE FROM msc.term_corrections WHERE correction_id = %(correction_id)s
