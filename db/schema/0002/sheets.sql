-- What each imported sheet said, so that its next version shows what changed and what it no longer holds.

CREATE TABLE sheets (
    sheet_id INTEGER PRIMARY KEY,
    source VARCHAR NOT NULL,
    read_from VARCHAR,
    columns JSON NOT NULL,
    filled JSON NOT NULL,
    replaces JSON NOT NULL,
    id_from JSON NOT NULL,
    last_change INTEGER NOT NULL,
    change_id INTEGER
);

-- Of sheets that were imported before, the record of changes tells as much as they changed.
INSERT INTO sheets
SELECT
    row_number() OVER (ORDER BY min(first_change)),
    source,
    NULL,
    to_json(list_sort(list_distinct(flatten(list(json_keys(cells)))))),
    json_group_object(apple_id, cells),
    '[]',
    '[]',
    0,
    NULL
FROM (
    SELECT
        source,
        apple_id,
        min(first_change) AS first_change,
        to_json(map_from_entries(coalesce(list((field, said)) FILTER (field != 'apple_id'), []))) AS cells
    FROM (
        SELECT source, apple_id, field, min(rowid) AS first_change, coalesce(arg_max(new_value, rowid), '') AS said
        FROM changes
        WHERE apple_id IS NOT NULL AND regexp_matches(source, '\.(csv|tsv|txt|xls.?|ods)(, worksheet ".*")?$', 'i')
        GROUP BY source, apple_id, field
    )
    GROUP BY source, apple_id
)
GROUP BY source;
