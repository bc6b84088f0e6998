-- What a person decided about a thermal image's mask. It goes by the file's contents, so it follows a moved
-- file, and does not pass to another file of the same name.
CREATE TABLE mask_reviews (
    fingerprint VARCHAR PRIMARY KEY,
    accepted VARCHAR,
    outline VARCHAR,
    left_out BOOLEAN NOT NULL
);

-- For images of whole numbers: temperature = count x scale + offset.
ALTER TABLE thermal_images ADD COLUMN scale DOUBLE;
ALTER TABLE thermal_images ADD COLUMN "offset" DOUBLE;
