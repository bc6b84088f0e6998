-- The study's own thermal classes. While there are none it has the paper's five, whose class_id is their grade.
-- From here on thermal_images.grade and imported_grade hold a class_id, so a new order changes no image.

CREATE TABLE classes (
    class_id INTEGER PRIMARY KEY,
    grade INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    order_assumed BOOLEAN NOT NULL
);

-- Earlier formats filled gaps among a study's own names with the paper's.
CREATE TEMPORARY TABLE earlier_names AS
SELECT grade, coalesce(
    own.name, if(lower(paper.name) IN (SELECT lower(name) FROM grade_names), grade::VARCHAR, paper.name)
) AS name
FROM (VALUES (1, 'Very Good'), (2, 'Good'), (3, 'Average'), (4, 'Poor'), (5, 'Very Poor')) AS paper(grade, name)
LEFT JOIN grade_names AS own USING (grade);

-- They did not say whether an order was the alphabet's, so one that might be needs confirming.
INSERT INTO classes
SELECT grade, grade, name, (
    SELECT list(name ORDER BY grade) = list(name ORDER BY lower(name)) AND NOT bool_or(regexp_matches(name, '\d'))
    FROM grade_names
)
FROM earlier_names
WHERE EXISTS (FROM grade_names) AND grade <= (
    SELECT max(grade) FROM (
        SELECT grade FROM grade_names UNION SELECT unnest([grade, imported_grade]) FROM thermal_images
    )
);

-- What its folder or sheet called the class. Where no folder has the name, it was most likely the number.
ALTER TABLE thermal_images ADD COLUMN filed_class VARCHAR;
UPDATE thermal_images
SET filed_class = if(contains(lower(replace(path, '_', ' ')), lower(replace(name, '_', ' '))), name, imported_grade::VARCHAR)
FROM earlier_names WHERE earlier_names.grade = imported_grade;

DELETE FROM changed_rows WHERE table_name = 'grade_names';
DROP TABLE grade_names;
DROP TABLE earlier_names;
