-- Numbers taken of an apple on a day, such as its weight. `readings` has that day's replicates.

CREATE TABLE observations (
    apple_id VARCHAR NOT NULL,
    date DATE NOT NULL,
    name VARCHAR NOT NULL,
    readings DOUBLE[] NOT NULL,
    unit VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    removed BOOLEAN NOT NULL,
    PRIMARY KEY (apple_id, date, name)
);
