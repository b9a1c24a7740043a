-- One row per concept set and variant in it.
SELECT concept_set, variant, domain, bool_or(by_source) AS by_source
FROM (SELECT DISTINCT concept_set, entry FROM set_entry)
JOIN entry_match USING (entry)
JOIN coding USING (variant)
GROUP BY ALL
