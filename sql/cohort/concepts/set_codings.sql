-- One row of `coding` for each variant in $concept_set.
SELECT coding.*
FROM coding
SEMI JOIN (FROM membership WHERE concept_set = $concept_set::VARCHAR) USING (variant)
