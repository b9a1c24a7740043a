-- One row per source table that had rows rejected at ingest. Whose they are is not known.
SELECT 'rejected' AS oddity, table_name AS "table", count(*) AS rows, NULL::BIGINT AS persons
FROM rejects
GROUP BY table_name
