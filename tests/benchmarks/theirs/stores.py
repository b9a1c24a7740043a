"""Ingest and features as one would write them with pandas and with ehrdata.

Imports are local, as each function runs in another environment and pays for its own alone.
"""

from pathlib import Path


def pandas_ingest(engine):
    import pandas as pd

    Path("pandas").mkdir()
    for path in Path("omop").glob("*.csv"):
        columns = pd.read_csv(path, nrows=0).columns
        dates = [name for name in columns if name.endswith(("_date", "_datetime"))]
        pd.read_csv(path, parse_dates=dates, engine=engine).to_parquet(
            f"pandas/{path.stem}.parquet"
        )


def pandas_features():
    import pandas as pd

    keys = ["person_id", "measurement_concept_id"]
    readings = pd.read_parquet("pandas/measurement.parquet", columns=[*keys, "value_as_number"])
    wide = readings.groupby(keys)["value_as_number"].agg(["mean", "count"]).unstack()
    wide.columns = [f"test_{concept % 1000}_{statistic}" for statistic, concept in wide.columns]
    wide.to_parquet("pandas-features.parquet")


def ehrdata_ingest():
    import duckdb
    from ehrdata.io import omop

    with duckdb.connect("ehrdata.duckdb") as database:
        omop.setup_connection("omop", database)


def ehrdata_features():
    import duckdb
    import numpy as np
    from ehrdata.io import omop

    totals = {}
    with duckdb.connect("ehrdata.duckdb") as database:
        persons = omop.setup_obs(database, "person_observation_period")
        for statistic in ("mean", "count"):
            found = omop.setup_variables(
                persons,
                backend_handle=database,
                layer="values",
                data_tables="measurement",
                data_field_to_keep="value_as_number",
                interval_length_number=3650,
                interval_length_unit="day",
                num_intervals=1,
                aggregation_strategy=statistic,
            )
            totals[statistic] = float(np.nansum(found.layers["values"]))
    return totals
