-- One row per event of $domains in the history of a person at risk, reduced to numbers.
-- A reading is abnormal by its flag, else by its coded or written result, else by its reference
-- range, whose ends are normal. Visits and flags are only read if $keep_events.
SELECT
    person_id, variant, time, value, in_cohort, part, born,
    time >= window_start AS in_window,
    operator_concept_id IS NOT NULL AND list_contains($censoring, operator_concept_id) AS censored,
    CASE WHEN $keep_events THEN visit_id END AS visit_id,
    $keep_events AND coalesce(
        CASE
            WHEN list_contains($abnormal_words, lower(interpretation)) THEN true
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
