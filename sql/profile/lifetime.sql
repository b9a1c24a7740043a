-- One row per person of the person table, with the last day on which they are said to have died.
SELECT person_id, born::DATE AS born, max(coalesce(death_datetime::DATE, death_date)) AS died
FROM demographics
LEFT JOIN death USING (person_id)
GROUP BY ALL
