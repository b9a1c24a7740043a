-- One row per person of the person table. Their groups are taken on the day when their last row in
-- one of the $tables starts, which is null for a person without any.
SELECT demographics.person_id, max(last_day)::TIMESTAMP AS index_time
FROM demographics
LEFT JOIN person_year ON person_year.person_id = demographics.person_id AND table_name IN $tables
GROUP BY demographics.person_id
