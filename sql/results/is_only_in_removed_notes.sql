-- Whether the pattern fits one of a forgotten patient's notes, and no note that is still published.
-- Accents are taken off the text, since the correction "muller" applies to "Müller" too.
WITH fitting AS NOT MATERIALIZED (
    SELECT is_removed
    FROM (SELECT true, text FROM removed_texts UNION ALL SELECT false, text FROM msc.colored_notes) notes (is_removed, text)
    WHERE CASE WHEN octet_length(text) = length(text) THEN text  -- plain ASCII
               ELSE regexp_replace(normalize(text, NFKD), %(accent)s, '', 'g')
          END ~* %(pattern)s
)
SELECT CASE WHEN EXISTS (SELECT FROM fitting WHERE is_removed) THEN NOT EXISTS (SELECT FROM fitting WHERE NOT is_removed) END
