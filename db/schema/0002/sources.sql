-- The files and folders that the study took something from, which no export may replace.

CREATE TABLE sources (
    location VARCHAR NOT NULL,
    fingerprint VARCHAR
);

INSERT INTO sources
SELECT DISTINCT location, NULL
FROM (SELECT field, regexp_replace(source, ', worksheet ".*"$', '') AS location FROM changes)
WHERE location NOT IN ('dashboard', 'command line')
    AND (field = 'calibration' OR regexp_matches(lower(location), '\.(csv|tsv|txt|xls[xmb]?|ods)$'));
