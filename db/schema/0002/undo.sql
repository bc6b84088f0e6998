-- What is needed to take a change back, and to make it last through later imports.

CREATE TABLE history (
    change_id INTEGER PRIMARY KEY,
    changed_at TIMESTAMP NOT NULL,
    action VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    undoes INTEGER,
    home VARCHAR
);

-- Whole rows as JSON. A later format that changes one of their tables must change them too.
CREATE TABLE changed_rows (
    change_id INTEGER NOT NULL,
    table_name VARCHAR NOT NULL,
    old_row VARCHAR,
    new_row VARCHAR
);

CREATE TABLE former_apples (
    former_id VARCHAR PRIMARY KEY,
    present_id VARCHAR,
    change_id INTEGER
);

CREATE TABLE removed_files (
    contents VARCHAR NOT NULL,
    only_as VARCHAR NOT NULL,
    change_id INTEGER,
    PRIMARY KEY (contents, only_as)
);

ALTER TABLE scans ADD COLUMN apple_given BOOLEAN DEFAULT false;
ALTER TABLE scans ADD COLUMN date_given BOOLEAN DEFAULT false;
UPDATE scans SET apple_given = NOT contains(lower(path), lower(ltrim(filed_as, '0')));
ALTER TABLE thermal_images ADD COLUMN filed_as VARCHAR;
UPDATE thermal_images SET filed_as = apple_id;

-- Format 1 did not say which entries belong together. Those of one file, or of one kind of correction,
-- that follow each other at once are taken as one change.
CREATE TABLE numbered_changes AS
WITH entries AS (
    SELECT *, rowid AS place, source IN ('dashboard', 'command line', 'Python') AS typed FROM changes
), marked AS (
    SELECT *, coalesce(
        source = lag(source) OVER earlier
        AND changed_at - lag(changed_at) OVER earlier <= to_seconds(if(typed, 0, 1))
        AND (NOT typed OR left(field, 5) = left(lag(field) OVER earlier, 5)),
        false
    ) AS continues
    FROM entries WINDOW earlier AS (ORDER BY place)
)
SELECT changed_at, apple_id, field, old_value, new_value, source,
    (count(*) FILTER (NOT continues) OVER (ORDER BY place))::INTEGER AS change_id
FROM marked ORDER BY place;

DROP TABLE changes;
ALTER TABLE numbered_changes RENAME TO changes;

INSERT INTO history (change_id, changed_at, action, source)
SELECT change_id, min(changed_at), if(source IN ('dashboard', 'command line', 'Python'), 'correct', 'import'), source
FROM changes GROUP BY change_id, source;

-- Of a removed scan, format 1 kept only the path.
INSERT INTO removed_files
SELECT old_value, '', max(change_id) FROM changes
WHERE field LIKE 'scan of %' AND new_value IS NULL AND old_value NOT IN (SELECT path FROM scans)
GROUP BY old_value;
