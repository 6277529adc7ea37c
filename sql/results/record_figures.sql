-- The figures behind msc.run_drift. They are read from the run's own tables, before a merge mixes them with the rest.
INSERT INTO msc_data.run_figures (
    run_key, published_at, all_notes, colorer_version, sections_version,
    notes, characters, problems, headers, unknown_headers, codes, unplaced_codes
)
SELECT run_key, clock_timestamp(), base IS NULL, colorer_version, sections_version,
       notes, characters, problems, headers, unknown_headers, %(codes)s, %(unplaced_codes)s
FROM msc_data.generations,
     (SELECT count(*) AS notes, sum(characters) AS characters FROM {notes}) notes,
     (SELECT coalesce(sum(supporting_segments), 0) AS problems FROM {note_chapters}) chapters,
     (SELECT count(*) AS headers, count(*) FILTER (WHERE NOT known_header) AS unknown_headers
      FROM {note_sections} WHERE header IS NOT NULL) sections
WHERE generation = %(generation)s
