-- One row per code in the data, with what it stands for. MEDS fixes only the codes of birth and
-- death. The rest is convention, tried in this order: the shapes that MIMIC-IV's ETLs have used;
-- VOCABULARY//code or VOCABULARY/code; the code's one parent; the code itself.
WITH parted AS (
    SELECT
        *,
        -- START and RESULT come second in some versions and are absent in others.
        string_split(regexp_replace(code, '^([A-Z]+)//(START|RESULT)//', '\1//'), '//') AS part,
        regexp_extract(code, '^(?:MIMIC_IV_)?([^/]*)', 1) AS head,
        regexp_extract(code, '^[^/]*//?(.*)', 1) AS rest,
        -- The end of something, the drawing of a specimen or a dose not given is no second event.
        NOT has_domain AND (
            regexp_matches(code, '(_|//)(END|STOP|STOPPED)(//|$)|^LAB//SPECIMEN_', 'i')
            OR regexp_matches(code, '^MEDICATION//.*//(Delayed )?(Not |Hold|Stopped|Removed(//|$))')
            OR regexp_matches(code, '^MEDICATION//(START//)?UNK(//|$)')
        ) AS is_aside
    FROM used_code
    LEFT JOIN body_size ON result_name = replace(code, 'MIMIC_IV_OMR/', '')
),
identified AS (
    SELECT
        *,
        CASE
            WHEN has_domain AND len(part) > 1 THEN [head, rest]
            WHEN is_aside THEN ['MEDS', code]
            WHEN regexp_matches(code, '^DIAGNOSIS//ICD//(9|10)(CM)?//.')
                THEN [if(part[3] ^@ '9', 'ICD9CM', 'ICD10CM'), part[4]]
            WHEN regexp_matches(code, '^PROCEDURE//ICD//(9|9CM|10|10PCS)//.')
                THEN [if(part[3] ^@ '9', 'ICD9Proc', 'ICD10PCS'), part[4]]
            -- Only MIMIC-IV's ranges: another hospital's LAB//211 is not MIMIC's heart rate.
            WHEN regexp_matches(code, '^(LAB|LAB//RESULT|ICU_CHART)//(5\d{4}|2[23]\d{4})//')
                THEN ['MIMIC item', part[2]]
            WHEN code ^@ 'MIMIC_IV_LABITEM/'
                OR (valued AND regexp_matches(code, '^MIMIC_IV_ITEM/\d+$'))
                THEN ['MIMIC item', rest]
            WHEN code ^@ 'MIMIC_IV_Drug/' THEN ['MIMIC drug', rest]
            WHEN loinc IS NOT NULL THEN ['LOINC', loinc]
            WHEN regexp_matches(code, '^MEDICATION//(START//.|.+//.)') THEN ['MIMIC drug', part[2]]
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
            WHEN upper(head) IN ('HOSPITAL_ADMISSION', 'ADMISSION')
                OR code IN ('Visit/IP', 'Visit/ERIP') THEN 'admission'
            WHEN upper(head) IN ('HOSPITAL_DISCHARGE', 'DISCHARGE') THEN 'discharge'
        END AS fact
    FROM parted
)
SELECT
    code,
    fact,
    -- In OMOP's race vocabulary, 1 to 5 are the large groups, and 2.06 is a part of 2.
    CASE
        WHEN regexp_matches(code, '^Race//?5\.0[23]$') THEN 'Middle Eastern or North African'
        WHEN regexp_matches(code, '^Race//?[1-5](\.\d\d)?$')
            THEN ['American Indian', 'Asian', 'Black', 'Native Hawaiian', 'White'][rest[1]::INT]
        ELSE nullif(rest, '')
    END AS stated,
    CASE
        WHEN fact IS NOT NULL OR is_aside THEN 'observation'
        WHEN upper(head) IN ('DIAGNOSIS', 'CONDITION') THEN 'condition'
        WHEN upper(head) IN ('MEDICATION', 'DRUG', 'PRESCRIPTION', 'INFUSION', 'INFUSION_START')
            THEN 'drug'
        WHEN upper(head) = 'PROCEDURE' THEN 'procedure'
        WHEN upper(head) = 'LAB' THEN 'measurement'
        WHEN known.domain IS NOT NULL THEN known.domain
        WHEN valued THEN 'measurement'
        WHEN known_as[1] = 'SNOMED'
            THEN if(description LIKE '%(procedure)', 'procedure', 'condition')
        ELSE 'observation'
    END AS domain,
    known_as[1] AS vocabulary,
    known_as[2] AS concept_code,
    local_id(known_as[1], known_as[2]) AS source_concept_id,
    coalesce(concept_id, 0) AS concept_id,
    coalesce(description, result_name) AS name,
    CASE
        WHEN loinc IS NOT NULL THEN unit
        WHEN len(part) = 3 AND NOT has_domain AND NOT is_aside
            AND (upper(head) IN ('LAB', 'ICU_CHART') OR known_as[1] = 'LOINC')
            THEN nullif(part[3], 'UNK')
    END AS unit,
    unit_concept_id
FROM identified
LEFT JOIN known_vocabulary AS known ON known.vocabulary = known_as[1]
