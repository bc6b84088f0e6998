-- Scores for outcomes other than browning, by outcome and then by rater.

ALTER TABLE apples ADD COLUMN other_scores JSON DEFAULT '{}';

UPDATE changed_rows SET
    old_row = left(old_row, -1) || ', "other_scores": {}}',
    new_row = left(new_row, -1) || ', "other_scores": {}}'
WHERE table_name = 'apples';
