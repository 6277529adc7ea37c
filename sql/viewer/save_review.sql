-- Of two reviews sent at once, the later fails, since a page's transaction is REPEATABLE READ.
INSERT INTO msc_data.review_answers (version, reader, chapter, answer)
SELECT %(version)s, %(reader)s, * FROM unnest(%(chapters)s::text[], %(answers)s::text[])
ON CONFLICT DO NOTHING
