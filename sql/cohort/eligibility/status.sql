-- One row per person with an index time, in order of person_id: the facts behind their label and
-- eligibility.
-- An outcome or a death is earlier if it is known strictly before the index, or has no date.
-- Any other outcome up to the horizon's end, inclusive, is a case. `visit_end` compares dates.
-- $reads_records is false where observation periods settle everyone's follow-up.
WITH outcome AS (
    SELECT
        person_id,
        bool_or(is_earlier) AS had_outcome,
        min(time) FILTER (WHERE NOT is_earlier) AS next_outcome
    FROM (
        SELECT
            person_id, time,
            coalesce(known_at(time) < index_time, true) AND closed_visit.visit_id IS NULL
                AS is_earlier
        FROM outcome_event
        JOIN person_index USING (person_id)
        LEFT JOIN closed_visit USING (person_id, visit_id)
    )
    GROUP BY person_id
),
-- The visit behind the index, or for a rule without one, the visit that covers the index.
stay AS (
    SELECT person_id, visit_id, finish FROM person_index JOIN visit USING (person_id, position)
    WHERE $visit_end
    UNION ALL
    SELECT unplaced.person_id, visit_id, finish
    FROM (FROM person_index WHERE position IS NULL) AS unplaced
    ASOF JOIN (FROM visit_reach WHERE $visit_end) AS reach
        ON reach.person_id = unplaced.person_id AND index_time >= start
),
ended AS (
    SELECT DISTINCT person_id
    FROM stay
    JOIN visit_span USING (person_id, visit_id)
    WHERE $visit_end AND NOT ongoing
),
record AS (
    SELECT
        person_id,
        first_observed AS record_start,
        coalesce(last_observed, greatest(last_recorded, known_at(died.time))) AS record_end
    FROM observed
    LEFT JOIN (FROM recorded WHERE $reads_records) USING (person_id)
    LEFT JOIN died USING (person_id)
    WHERE $horizon::INTERVAL IS NOT NULL
),
in_index_visit AS (
    SELECT DISTINCT person_id
    FROM person_index
    JOIN outcome_visit USING (person_id, position)
    WHERE $rule = 'next_visit'
)
SELECT
    coalesce(
        CASE
            WHEN $rule = 'whole_record' THEN outcome.person_id IS NOT NULL
            WHEN $rule = 'next_visit' THEN in_index_visit.person_id IS NOT NULL
            WHEN $visit_end THEN next_outcome::DATE <= finish::DATE
            WHEN $horizon::INTERVAL IS NULL THEN next_outcome IS NOT NULL
            ELSE next_outcome <= index_time + $horizon::INTERVAL
        END,
        false
    ) AS is_case,
    coalesce(position = 1, false) AS at_first_visit,
    coalesce(had_outcome, false) AS had_outcome,
    died.person_id IS NOT NULL AND coalesce(known_at(died.time) < index_time, true) AS had_died,
    coalesce(finish > index_time, false) AS visit_is_open,
    coalesce(
        CASE
            WHEN $visit_end THEN ended.person_id IS NOT NULL
            WHEN $horizon::INTERVAL IS NULL THEN true
            -- Anything later shows that a person outlived the horizon, but not that other outcomes
            -- were seen.
            WHEN $is_death
            THEN greatest(record_end, known_at(died.time)) >= index_time + $horizon::INTERVAL
            ELSE index_time + $horizon::INTERVAL
                BETWEEN coalesce(record_start, index_time) AND record_end
        END,
        false
    ) AS is_followed
FROM person_index
LEFT JOIN outcome USING (person_id)
LEFT JOIN died USING (person_id)
LEFT JOIN stay USING (person_id)
LEFT JOIN ended USING (person_id)
LEFT JOIN in_index_visit USING (person_id)
LEFT JOIN record USING (person_id)
ORDER BY person_index.person_id
