-- One row per oddity of measurement values. A measurement's usual unit is the one that most of its
-- numbers have, of those that have any.
WITH units AS (
    SELECT measured_id, measured_text, unit, sum(numbers) AS numbers
    FROM person_reading
    WHERE unit IS NOT NULL
    GROUP BY measured_id, measured_text, unit
),
usual AS (
    SELECT measured_id, measured_text, first(unit ORDER BY numbers DESC, unit) AS usual_unit
    FROM units
    GROUP BY measured_id, measured_text
),
by_person AS (
    SELECT
        person_id,
        sum(rows - numbers) AS no_number,
        sum(censored) AS censored,
        sum(numbers) FILTER (unit IS NULL) AS no_unit,
        sum(numbers) FILTER (unit <> usual_unit) AS other_unit
    FROM person_reading
    LEFT JOIN usual USING (measured_id, measured_text)
    GROUP BY person_id
)
SELECT oddity, 'measurement' AS "table", sum(rows)::BIGINT AS rows, count(*) AS persons
FROM (UNPIVOT by_person ON COLUMNS(* EXCLUDE person_id) INTO NAME oddity VALUE rows)
WHERE rows > 0
GROUP BY oddity
