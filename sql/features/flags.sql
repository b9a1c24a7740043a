-- One row per person and flag with an event from `window_start` on, inclusive, or anywhere in the
-- history for a flag that is not `windowed`. `code_flag` lists the codes of each flag.
SELECT DISTINCT row, flag
FROM events
JOIN code_flag USING (code)
JOIN persons USING (person_id)
WHERE time >= window_start OR NOT windowed
