"""Runs the flows in examples/ on generated data."""

import csv
import re

import pytest
from conftest import ROOT

EXAMPLES = ROOT / "examples"
ENTRIES = "entries TIMESTAMP BY EntryTime"
TWINS = {
    "heavy": {
        "axles": "SELECT LicensePlate, CarModel.Make AS Make, a.ArrayValue AS Load, a.ArrayIndex AS Axle "
        "FROM entries CROSS APPLY GetArrayElements(AxleLoads) a WHERE TollAmount > 6",
    },
    "revenue": {
        "recent": "SELECT LicensePlate, State, SUM(TollAmount) OVER (PARTITION BY State LIMIT DURATION(s, 10)) "
        f"AS RecentToll FROM {ENTRIES}",
        "totals": "SELECT State, COUNT(*) AS Cars, SUM(TollAmount) AS Toll, "
        "PERCENTILE_CONT(0.5) OVER (ORDER BY TollAmount) AS Median, System.Timestamp() AS window_end "
        f"FROM {ENTRIES} GROUP BY State, TumblingWindow(minute, 3)",
    },
    "booths": {
        "pairs": "SELECT l.LicensePlate AS left_LicensePlate, l.TollId AS left_TollId, "
        "r.LicensePlate AS right_LicensePlate, r.TollId AS right_TollId "
        "FROM entries l TIMESTAMP BY EntryTime JOIN entries r TIMESTAMP BY EntryTime "
        "ON l.LicensePlate = r.LicensePlate AND DATEDIFF(minute, l, r) BETWEEN -10 AND 10 "
        "WHERE l.TollId = 1 AND r.TollId > 1",
        "all": f"SELECT LicensePlate, TollId FROM {ENTRIES} WHERE TollId = 1 "
        f"UNION SELECT LicensePlate, TollId FROM {ENTRIES} WHERE TollId > 1",
    },
}


@pytest.mark.parametrize("flow", sorted(EXAMPLES.rglob("*.flow.yaml")), ids=lambda path: path.name)
def test_has_no_warning(penstock, flow):
    values = re.findall(r"-p (\S+)", flow.read_text(encoding="utf-8"))
    assert "0 warnings" in penstock("check", flow, *(f"--param={value}" for value in values)).stderr


@pytest.mark.parametrize("name", TWINS)
def test_toll_flows_give_the_rows_of_their_sql(penstock, name):
    penstock("generate", "tolls", "--rows", 10_000, "-o", "tolls.jsonl")
    penstock("run", EXAMPLES / f"tolls/{name}.flow.yaml", "-p", "entries=tolls.jsonl", "-p", "target=out")
    for output, query in TWINS[name].items():
        rows = penstock.rows(f"out/{output}.jsonl")
        assert len(rows) > 20
        assert rows == penstock("query", query, "-i", "entries=tolls.jsonl").rows


def test_taxi(penstock):
    penstock("generate", "taxi", "--rows", 12_000, "-o", "trips/january.csv")
    penstock("run", EXAMPLES / "taxi/ingest.flow.yaml", "-p", "source=trips", "-p", "target=lake")
    files = [penstock.rows(f"lake/taxi/{name}") for name in penstock.files("lake/taxi")]
    assert [len(rows) for rows in files] == [5000, 5000, 2000]
    cards = [trip["credit_card"] for trip in csv.DictReader(penstock.read("trips/january.csv").splitlines())]
    assert [row["credit_card"] or "" for rows in files for row in rows] == [c[-4:].rjust(len(c), "x") for c in cards]


def test_products(penstock):
    penstock("generate", "products", "-o", "products.csv")
    penstock("run", EXAMPLES / "products/prices.flow.yaml", "-p", "source=products.csv", "-p", "target=out")
    products = sorted(csv.DictReader(penstock.read("products.csv").splitlines()), key=lambda row: -float(row["price"]))
    found = list(csv.DictReader(penstock.read("out/Product.csv").splitlines()))
    assert list(found[0]) == ["prodID", "category", "brand", "model", "size", "price", "doublePrice"]
    assert [row["prodID"] for row in found] == [row["product_id"] for row in products]
    assert [float(row["doublePrice"]) for row in found] == pytest.approx([2 * float(row["price"]) for row in products])
