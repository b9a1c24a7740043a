-- One row per variant in the cohort's histories, with all that its events need.
SELECT variant, code, token, underlying, conversion.* EXCLUDE (variant)
FROM cohort_code
LEFT JOIN conversion USING (variant)
