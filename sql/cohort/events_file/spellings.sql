-- One row per `spelling`, in order: the columns of events.parquet that follow from it.
SELECT DISTINCT spelling, token, code, underlying, measurement, unit FROM meaning ORDER BY spelling
