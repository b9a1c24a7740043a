-- One row per measurement that has numbers in the window which were not simply taken.
WITH by_person AS (
    SELECT
        measurement,
        count_if(assumed) AS assumed_unit,
        count_if(censored) AS censored,
        count_if(NOT convertible) AS unconvertible,
        count_if(convertible AND value IS NULL) AS implausible
    FROM events
    WHERE has_number AND (assumed OR events.censored OR value IS NULL)
        AND measurement IS NOT NULL AND in_window
    GROUP BY measurement, row
)
SELECT
    measurement,
    sum(COLUMNS(* EXCLUDE (measurement)))::BIGINT,
    count_if(COLUMNS(* EXCLUDE (measurement)) > 0)::BIGINT AS "\0_persons"
FROM by_person
GROUP BY measurement
