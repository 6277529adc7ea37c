SELECT note_id, text FROM msc_data.note_texts WHERE generation = %(generation)s AND note_id = ANY(%(note_ids)s)
