-- One row per person with a visit: the start of the first, plus $offset.
SELECT person_id, start + $offset AS index_time, position FROM visit WHERE position = 1
