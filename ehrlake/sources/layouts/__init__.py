"""The source layouts that `ingest` recognises."""

from ehrlake.sources.layouts.all_of_us import ALL_OF_US
from ehrlake.sources.layouts.meds import MEDS
from ehrlake.sources.layouts.mimic import MIMIC_III, MIMIC_IV
from ehrlake.sources.layouts.omop import OMOP
from ehrlake.sources.layouts.synthea import SYNTHEA

# Of two that fit the files equally well, the earlier is taken.
LAYOUTS = (OMOP, MIMIC_IV, MIMIC_III, MEDS, SYNTHEA, ALL_OF_US)
