-- One row per person who is not known to be born later: $date plus $offset.
SELECT person_id, $date::TIMESTAMP + $offset AS index_time, NULL::BIGINT AS position
FROM demographics
WHERE coalesce(born <= index_time, true)
