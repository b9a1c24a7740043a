-- One row per event that matches the outcome, at any time.
-- With a bound, a reading must be usable and strictly beyond it; `>9` is above 9, and `<12` is not.
WITH matched AS (
    SELECT
        person_id, visit_id, time, variant, value,
        list_contains($less, operator_concept_id) AS at_most,
        list_contains($more, operator_concept_id) AS at_least,
        CASE operator_concept_id WHEN $less[1] THEN -1 WHEN $more[1] THEN 1 ELSE 0 END AS nudge,
        -- Rounded, so that a conversion's last digit does not carry a value over the bound.
        round(plausible(value * factor + shift, low, high, from_age, born, time), 9) AS usable
    FROM coded_event
    JOIN outcome_variant USING (variant)
    JOIN demographics USING (person_id)
    WHERE list_contains($domains::VARCHAR[], domain)
)
SELECT
    person_id, visit_id, time, variant, value,
    coalesce($above::DOUBLE, $below::DOUBLE) IS NOT NULL AS by_value
FROM matched
WHERE NOT by_value
    OR ((usable > $above OR usable = $above AND nudge > 0) AND at_most IS NOT true)
    OR ((usable < $below OR usable = $below AND nudge < 0) AND at_least IS NOT true)
UNION ALL
SELECT person_id, NULL, time, NULL, NULL, false FROM died WHERE $is_death
