-- One row per row of the layout's step stated_payer.
FROM stated_payer LEFT JOIN other_payer USING (payer_source_value)
