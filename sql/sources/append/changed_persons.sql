-- The lowest person id whose added year of birth differs from all that the lake has for it, with
-- the number of such ids. No row if there is none. The years themselves stay out of the message.
SELECT
    person_id AS id, 'one year of birth' AS was, 'another' AS now, count(*) OVER () AS ids
FROM earlier.person AS old
JOIN added.person AS new USING (person_id)
GROUP BY person_id
HAVING bool_and(old.year_of_birth <> new.year_of_birth)
ORDER BY id
LIMIT 1
