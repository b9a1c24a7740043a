-- One row per event of the cohort in `history`, with its value in the canonical unit if it is usable.
SELECT
    person_id, visit_id, time, code, measurement,
    plausible(history.value * factor + shift, low, high, from_age, born, time) AS value,
    history.value IS NOT NULL AS has_number,
    factor IS NOT NULL AS convertible,
    in_window, spelling, token_number, is_lab, censored, abnormal, assumed
FROM history
JOIN meaning USING (variant)
WHERE in_cohort
