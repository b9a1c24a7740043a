-- One row per person who has an index time by the study's rule and a row in the person table.
-- `position` is that of the visit behind the index, if there is one.
SELECT person_id, index_time, position FROM ruled_index SEMI JOIN demographics USING (person_id)
