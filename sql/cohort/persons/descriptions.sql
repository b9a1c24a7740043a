-- One row per distinct way in which persons' sex, race and ethnicity are recorded.
SELECT DISTINCT * EXCLUDE (person_id, born) FROM demographics
