-- What people corrected in a scan's outline or lesions. Each holds for the scan as it was then imported.

CREATE TABLE scan_corrections (
    correction_id INTEGER PRIMARY KEY,
    scan_id INTEGER NOT NULL,
    fingerprint VARCHAR NOT NULL,
    voxel_mm DOUBLE NOT NULL,
    kind VARCHAR NOT NULL,
    file VARCHAR
);
