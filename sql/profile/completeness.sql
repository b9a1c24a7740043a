-- One row per group and thing that a person may have: a row in one of the $tables (rank null), or
-- a common measurement. Everyone is the group `all` of `all`. Only the person table's persons count.
WITH members AS (
    UNPIVOT (SELECT sex, race, age_band, insurance, 'all' AS "all" FROM grouped_person)
    ON "all", sex, race, age_band, insurance INTO NAME group_by VALUE "group"
),
sizes AS (SELECT group_by, "group", count(*) AS n FROM members GROUP BY group_by, "group"),
holdings AS (
    SELECT DISTINCT table_name, NULL::BIGINT AS rank, person_id
    FROM person_year
    WHERE table_name IN $tables
    UNION ALL
    SELECT DISTINCT 'measurement', rank, person_id
    FROM person_reading
    JOIN commonest USING (measured_id, measured_text)
),
-- Counting each mix of groups first spares a row per person and group column.
by_mix AS (
    SELECT table_name, rank, 'all' AS "all", sex, race, age_band, insurance, count(*) AS persons
    FROM holdings
    JOIN grouped_person USING (person_id)
    GROUP BY ALL
),
by_group AS (
    UNPIVOT by_mix ON "all", sex, race, age_band, insurance INTO NAME group_by VALUE "group"
),
things AS (SELECT DISTINCT table_name, rank FROM by_mix)
SELECT
    things.table_name AS "table", things.rank, sizes.group_by, sizes."group", n,
    n - coalesce(sum(persons), 0)::BIGINT AS missing
FROM things
CROSS JOIN sizes
LEFT JOIN by_group
    ON by_group.table_name = things.table_name AND by_group.rank IS NOT DISTINCT FROM things.rank
    AND by_group.group_by = sizes.group_by AND by_group."group" = sizes."group"
GROUP BY things.table_name, things.rank, sizes.group_by, sizes."group", n
ORDER BY things.rank NULLS FIRST, list_position($tables, things.table_name), 3, 4
