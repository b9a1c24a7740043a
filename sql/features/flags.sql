-- One row per person and flag with an event in the window, or anywhere in the history for a flag
-- that is not `windowed`. `code_flag` lists the codes of each flag.
SELECT DISTINCT row, flag
FROM events
JOIN code_flag USING (code)
WHERE in_window OR NOT windowed
