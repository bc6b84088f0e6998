-- Single steps that somebody is waiting for, without the rest of their stage.

CREATE TABLE requested_steps (
    stage VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    PRIMARY KEY (stage, subject)
);
