-- One row: how many persons the lake has, and whether it calls itself $made_up.
SELECT
    (SELECT count(*) FROM demographics) AS persons,
    EXISTS (FROM cdm_source WHERE cdm_source_name = $made_up) AS synthetic
