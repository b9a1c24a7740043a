-- One row per event of $domains in the history of a person at risk, with only these $columns.
-- `row` is the person's place in the cohort, or -1 for one who was not followed long enough.
-- A reading is abnormal by its flag, else by its coded or written result, else by its reference
-- range, whose ends are normal.
WITH reduced AS (
    SELECT
        row, person_id, visit_id, variant, time, value, born,
        time >= window_start AS in_window,
        operator_concept_id IS NOT NULL AND list_contains($censoring, operator_concept_id)
            AS censored,
        coalesce(
            CASE
                WHEN list_position($abnormal_words, lower(interpretation)) > 0 THEN true
                WHEN list_contains($normal_words, lower(interpretation)) THEN false
                WHEN list_contains($abnormal_ids, value_concept_id) THEN true
                WHEN list_contains($normal_ids, value_concept_id) THEN false
                WHEN list_contains($abnormal_words, lower(value_text)) THEN true
                WHEN list_contains($normal_words, lower(value_text)) THEN false
                -- Some sources write 0 to 0 for no range.
                WHEN range_low = 0 AND range_high = 0 THEN false
                ELSE value < range_low OR value > range_high
            END,
            false
        ) AS abnormal
    FROM history_event
    WHERE list_contains($domains::VARCHAR[], domain)
)
SELECT COLUMNS($columns) FROM reduced
