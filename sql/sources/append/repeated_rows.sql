-- One row per row of the files $added that equals, in all of $columns, a row of the files $earlier.
-- Rows are compared by a 128-bit digest, so the join holds 16 bytes for each.
WITH added AS (
    SELECT file_index, file_row_number,
        md5_number(to_json(row(*COLUMNS(lambda name: name IN $columns)))) AS digest
    FROM read_parquet($added, hive_partitioning = false, union_by_name = true)
),
earlier AS (
    SELECT md5_number(to_json(row(*COLUMNS(lambda name: name IN $columns)))) AS digest
    FROM read_parquet($earlier, hive_partitioning = false, union_by_name = true)
)
SELECT file_index, file_row_number
FROM added SEMI JOIN earlier USING (digest)
