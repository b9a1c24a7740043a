-- One row per person, measurement and unit.
SELECT
    person_id, measured_id, measured_text, unit,
    count(*) AS rows,
    count(value) AS numbers,
    count(*) FILTER (censored) AS censored,
    min(value) AS lowest,
    max(value) AS highest
FROM reading
GROUP BY person_id, measured_id, measured_text, unit
