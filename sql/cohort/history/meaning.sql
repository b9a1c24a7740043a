-- One row per variant in the cohort's histories, with all that its events need.
-- `spelling` numbers the distinct combinations of code and unit from 0, in a fixed order.
SELECT
    variant, code, token, underlying,
    conversion.* EXCLUDE (variant),
    coalesce(token ^@ 'l_', false) AS is_lab,
    (dense_rank() OVER (ORDER BY code, measurement, unit) - 1)::INTEGER AS spelling,
    (dense_rank() OVER (ORDER BY token))::INTEGER AS token_number
FROM cohort_code
LEFT JOIN conversion USING (variant)
