-- MIMIC-III's notes under the common names.
SELECT row_id AS key, row_id::text AS note_id, subject_id::bigint, hadm_id::bigint,
       coalesce(btrim(category), '') AS category, chartdate::date AS note_date, charttime::timestamp AS note_time,
       coalesce(lower(btrim(iserror::text)) IN ('1', '1.0', 't', 'true'), false) AS is_error, text
FROM {table}
