-- The comparisons that a person chose for the report. Only the question is kept: the answer follows the data.

CREATE TABLE comparisons (
    name VARCHAR PRIMARY KEY,
    question VARCHAR NOT NULL
);
