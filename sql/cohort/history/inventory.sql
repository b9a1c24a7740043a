-- One row per variant in the histories of the persons at risk, with its number of events there.
-- `in_window` looks at events from `window_start` on, and `in_cohort` at the persons who stay.
WITH used AS (
    SELECT
        variant,
        count(*) AS events,
        bool_or(in_window) AS in_window,
        max(row) >= 0 AS in_cohort
    FROM history
    GROUP BY variant
)
SELECT coding.* EXCLUDE (events), used.* EXCLUDE (variant) FROM coding JOIN used USING (variant)
