-- One row per person who died, at the earliest time given. The time is null if none is.
SELECT person_id, min(coalesce(death_datetime, death_date::TIMESTAMP)) AS time
FROM death
GROUP BY person_id
