-- Which cells each imported sheet filled, so that its next version shows what it no longer holds.

CREATE TABLE sheets (
    sheet_id INTEGER PRIMARY KEY,
    source VARCHAR NOT NULL,
    read_from VARCHAR,
    columns JSON NOT NULL,
    filled JSON NOT NULL,
    replaces JSON NOT NULL,
    change_id INTEGER
);

-- Of sheets that were imported before, the record of changes tells as much as they changed.
INSERT INTO sheets
SELECT
    row_number() OVER (ORDER BY min(first_change)),
    source,
    NULL,
    to_json(list_sort(list_distinct(flatten(list(fields))))),
    json_group_object(apple_id, fields),
    '[]',
    NULL
FROM (
    SELECT
        source,
        apple_id,
        min(rowid) AS first_change,
        coalesce(list(DISTINCT field) FILTER (field != 'apple_id'), []) AS fields
    FROM changes
    WHERE apple_id IS NOT NULL AND regexp_matches(source, '\.(csv|tsv|txt|xls.?|ods)(, worksheet ".*")?$', 'i')
    GROUP BY source, apple_id
)
GROUP BY source;
