-- One row per row of the ZIP export, with its area. An export can leave the ZIP code out: each set
-- of figures then gets a three-digit number that no stated area has, marked as a stand-in.
WITH answers AS (
    SELECT *, try_cast(regexp_extract(zip_code, '^\d{1,3}') AS BIGINT) AS stated
    FROM source.zip_code_socioeconomic
),
spare AS (
    SELECT list(number ORDER BY number) AS numbers
    FROM range(1000) AS all_areas (number)
    ANTI JOIN answers ON stated = number
),
ranked AS (
    SELECT
        *,
        stated IS NULL AND coalesce(median_income, deprivation_index) IS NOT NULL AS stands_in,
        dense_rank() OVER (PARTITION BY stands_in ORDER BY median_income, deprivation_index) AS rank
    FROM answers
),
numbered AS (
    SELECT
        ranked.*,
        CASE
            WHEN NOT stands_in THEN stated
            WHEN rank <= len(numbers) THEN numbers[rank]
            ELSE error(
                'zip_code_socioeconomic has more different figures than there are three-digit '
                || 'ZIP codes. Export it with its zip_code column.'
            )
        END AS zip3
    FROM ranked, spare
)
SELECT *, printf('%03d**', zip3) || if(stands_in, ' (stand-in)', '') AS zip3_as_string
FROM numbered
