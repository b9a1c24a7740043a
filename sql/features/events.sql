-- One row per event of `kept`, a part of a cohort's events.parquet, as the features read it.
-- `row` is the person's place in the cohort. The window is from `window_start` on, inclusive.
SELECT row, time, code, measurement, value, time >= window_start AS in_window
FROM kept
JOIN persons USING (person_id)
