-- One row per admission id, even where admissions repeats one, so that no join multiplies events.
SELECT subject_id, hadm_id, min(admittime) AS admittime, max(dischtime) AS dischtime
FROM source.admissions
GROUP BY subject_id, hadm_id
