-- One row per code in the data: whether its rows give a domain or a number, its description, and
-- its parent if it has exactly one in a known vocabulary. parent_codes is a list held as text.
WITH used AS (
    SELECT
        code,
        coalesce(bool_or(lower(domain) IN ('condition', 'drug', 'procedure', 'measurement')), false)
            AS has_domain,
        bool_or(numeric_value IS NOT NULL OR try_cast(text_value AS DOUBLE) IS NOT NULL) AS valued
    FROM source.data
    GROUP BY code
),
parents AS (
    SELECT
        code,
        min(vocabulary) AS parent_vocabulary,
        nullif(regexp_extract(min(parent), '/+(.*)', 1), '') AS parent_code
    FROM (
        SELECT
            code,
            unnest(list_distinct(regexp_extract_all(parent_codes, '\w[^\[\]",'']*'))) AS parent
        FROM source.codes
    )
    JOIN known_vocabulary ON vocabulary = split_part(parent, '/', 1)
    GROUP BY code
    HAVING count(DISTINCT parent) = 1
),
described AS (SELECT code, min(description) AS description FROM source.codes GROUP BY code)
FROM used
LEFT JOIN described USING (code)
LEFT JOIN parents USING (code)
