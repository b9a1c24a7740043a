-- One row per code in the data, with what it stands for. MEDS fixes only the codes of birth and
-- death. The rest is convention, tried in this order: the shapes of the MIMIC-IV ETL;
-- VOCABULARY//code or VOCABULARY/code; the code's one parent in a known vocabulary; the code itself.
WITH used AS (
    SELECT
        code,
        bool_or(lower(domain) IN ('condition', 'drug', 'procedure', 'measurement')) AS has_domain,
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
described AS (SELECT code, min(description) AS description FROM source.codes GROUP BY code),
parted AS (
    SELECT
        *,
        string_split(code, '//') AS part,
        regexp_extract(code, '^[^/]*') AS head,
        regexp_extract(code, '^[^/]*//?(.*)', 1) AS rest
    FROM used
    LEFT JOIN described USING (code)
    LEFT JOIN parents USING (code)
    LEFT JOIN body_size ON result_name = code
),
identified AS (
    SELECT
        *,
        CASE
            WHEN has_domain AND len(part) > 1 THEN [head, rest]
            WHEN regexp_matches(code, '^DIAGNOSIS//ICD//(9|10)//.')
                THEN ['ICD' || part[3] || 'CM', part[4]]
            WHEN regexp_matches(code, '^PROCEDURE//ICD//(9|10)//.')
                THEN ['ICD' || part[3] || if(part[3] = '9', 'Proc', 'PCS'), part[4]]
            -- Only MIMIC-IV's ranges: another hospital's LAB//211 is not MIMIC's heart rate.
            WHEN regexp_matches(code, '^LAB//(5\d{4}|2[23]\d{4})//') THEN ['MIMIC item', part[2]]
            WHEN loinc IS NOT NULL THEN ['LOINC', loinc]
            -- Ends, and doses that were not given, are no exposure.
            WHEN regexp_matches(code, '^(INFUSION_END|PROCEDURE//END|MEDICATION//STOP)//')
                OR regexp_matches(code, '^MEDICATION//(START//UNK$|UNK//)')
                OR regexp_matches(code, '^MEDICATION//.*//(Delayed )?(Not |Hold|Stopped|Removed$)')
                THEN NULL
            WHEN head = 'MEDICATION' AND len(part) > 2
                THEN ['MIMIC drug', part[if(part[2] = 'START', 3, 2)]]
            WHEN head IN (SELECT vocabulary FROM known_vocabulary) AND rest <> ''
                THEN [head, split_part(rest, '//', 1)]
            WHEN parent_code IS NOT NULL THEN [parent_vocabulary, parent_code]
            ELSE ['MEDS', code]
        END AS known_as,
        CASE
            WHEN has_domain THEN NULL
            WHEN head = 'MEDS_BIRTH' OR code = 'SNOMED/184099003' THEN 'birth'
            WHEN head = 'MEDS_DEATH' OR code = 'SNOMED/419620001' THEN 'death'
            WHEN upper(head) IN ('GENDER', 'SEX') THEN 'sex'
            WHEN upper(head) IN ('RACE', 'ETHNICITY', 'INSURANCE') THEN lower(head)
            WHEN upper(head) IN ('HOSPITAL_ADMISSION', 'ADMISSION') THEN 'admission'
            WHEN upper(head) IN ('HOSPITAL_DISCHARGE', 'DISCHARGE') THEN 'discharge'
        END AS fact
    FROM parted
)
SELECT
    code,
    fact,
    -- Race/1 to Race/5 are codes of OMOP's race vocabulary.
    if(
        regexp_matches(code, '^Race/[1-5]$'),
        ['American Indian', 'Asian', 'Black', 'Native Hawaiian', 'White'][try_cast(rest AS INT)],
        nullif(rest, '')
    ) AS stated,
    CASE
        WHEN fact IS NOT NULL OR known_as IS NULL THEN 'observation'
        WHEN upper(head) IN ('DIAGNOSIS', 'CONDITION') THEN 'condition'
        WHEN upper(head) IN ('MEDICATION', 'DRUG', 'PRESCRIPTION', 'INFUSION_START') THEN 'drug'
        WHEN upper(head) = 'PROCEDURE' THEN 'procedure'
        WHEN upper(head) = 'LAB' THEN 'measurement'
        WHEN known.domain IS NOT NULL THEN known.domain
        WHEN valued THEN 'measurement'
        WHEN known_as[1] = 'SNOMED'
            THEN if(description LIKE '%(procedure)', 'procedure', 'condition')
        ELSE 'observation'
    END AS domain,
    coalesce(known_as[1], 'MEDS') AS vocabulary,
    coalesce(known_as[2], code) AS concept_code,
    local_id(coalesce(known_as[1], 'MEDS'), coalesce(known_as[2], code)) AS source_concept_id,
    coalesce(concept_id, 0) AS concept_id,
    coalesce(description, result_name) AS name,
    CASE
        WHEN loinc IS NOT NULL THEN unit
        WHEN len(part) = 3 AND NOT coalesce(has_domain, false) THEN nullif(part[3], 'UNK')
    END AS unit,
    unit_concept_id
FROM identified
LEFT JOIN known_vocabulary AS known ON known.vocabulary = known_as[1]
