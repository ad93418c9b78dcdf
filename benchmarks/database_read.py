"""Reading a million customers from PostgreSQL beside ``pandas.read_sql``."""

import sys
import timeit

import pandas as pd
import sqlalchemy
from common import ROOT

import churn_core
from churn_core.data.databases.address import Address
from churn_core.data.options import ReadOptions
from churn_core.data.samples import bank
from churn_core.data.sources.database import Database

sys.path.append(str(ROOT))
from tests.postgres import server

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000

with server() as postgres:
    table = bank.generate(ROWS, seed=0).table.assign(Opened=pd.Timestamp("2020-01-31"))
    postgres.load("customers", table, Balance="numeric(12, 2)")
    engine = sqlalchemy.create_engine(postgres.url, poolclass=sqlalchemy.NullPool)
    ways = {
        "pandas.read_sql": lambda: pd.read_sql("SELECT * FROM customers", engine),
        "reading": lambda: Database(Address.parse(postgres.url), "customers").read(ReadOptions()),
        "reading, typing and checking": lambda: churn_core.inspect(postgres.url, table="customers"),
    }
    seconds = {name: min(timeit.repeat(way, number=1, repeat=2)) for name, way in ways.items()}
print(f"{ROWS:,} rows, {table.shape[1]} columns")
for name, taken in seconds.items():
    print(f"{name}: {taken:.1f} s, {taken / seconds['pandas.read_sql']:.2f} of pandas")
