-- One row per row of the ZIP export, with its area. An export can leave the ZIP code out; each set
-- of figures is then an area of its own, numbered from 1000 so that it is taken for no real one.
WITH answers AS (
    SELECT *, try_cast(regexp_extract(zip_code, '^\d{1,3}') AS BIGINT) AS stated
    FROM source.zip_code_socioeconomic
)
SELECT
    *,
    coalesce(
        stated,
        if(
            coalesce(median_income, deprivation_index) IS NULL,
            NULL,
            999 + dense_rank() OVER (
                PARTITION BY stated IS NULL ORDER BY median_income, deprivation_index
            )
        )
    ) AS zip3,
    printf('%03d**', zip3) AS zip3_as_string
FROM answers
