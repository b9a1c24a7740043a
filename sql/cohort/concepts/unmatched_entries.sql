-- One row per entry that matches nothing, in a concept set that matches something.
SELECT DISTINCT entry
FROM set_entry
SEMI JOIN membership USING (concept_set)
ANTI JOIN entry_match USING (entry)
