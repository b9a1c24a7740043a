-- One row per code in the cohort's histories, in order of their numbers.
SELECT DISTINCT * EXCLUDE (variant, underlying) FROM cohort_code ORDER BY code
