-- A condition on the segment s: it mentions one concept of a keyword. An index serves each of the four ways.
((s.code LIKE {pattern} OR s.code = ANY({codes}) OR s.term = ANY({terms})
  OR (s.term = ANY({terms_if_uncoded}) AND s.code IS NULL))
 AND (s.code IS NULL OR s.code <> ALL({other_codes}))
 AND (s.kind = 'problem' OR NOT {only_problems})
 AND ({chapter} IS NULL OR s.chapter = {chapter})
 AND ({assertion} = 'any' OR {assertion} = msc_data.assertion_of(s.assertion, s.negated, s.topic)))
