-- One row per code that the data uses, as MEDS describes codes.
SELECT
    code,
    min(description) AS description,
    list(DISTINCT parent ORDER BY parent) FILTER (parent IS NOT NULL) AS parent_codes
FROM used
LEFT JOIN meds_code USING (code)
GROUP BY code
ORDER BY code
