-- One row per event in `history`, with its value in the canonical unit if it is usable, else null.
SELECT
    history.* EXCLUDE (value),
    plausible(history.value * factor + shift, low, high, from_age, born, time) AS value,
    history.value IS NOT NULL AS has_number,
    factor IS NOT NULL AS convertible,
    code, measurement, spelling, token_number, is_lab, assumed
FROM history
JOIN meaning USING (variant)
