"""The tutorials' jobs on their own data, checked against plain Python."""

import csv
import json
import math
import re
from collections import Counter
from datetime import datetime

import pytest


@pytest.fixture
def calls(shared):
    return json.loads((shared / "data/telco.json").read_text(encoding="utf-8-sig"))


@pytest.fixture
def printed_query(penstock, shared):
    """Runs the fraud tutorial's nth query, exactly as printed."""
    text = (shared / "tutorials/2-fraud-detection.txt").read_text(encoding="utf-8")
    queries = re.findall(r"^ +(SELECT .*)", text, flags=re.M)
    return lambda n: penstock("query", queries[n], "-i", f"CallStream={shared / 'data/telco.json'}").rows


def field(call, name):
    return next(value for key, value in call.items() if key.lower() == name.lower())


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def test_pass_through(printed_query, calls):
    assert printed_query(0) == calls


def test_projection(printed_query, calls):
    names = ["CallRecTime", "SwitchNum", "CallingIMSI", "CallingNum", "CalledNum"]
    assert printed_query(1) == [{name: field(call, name) for name in names} for call in calls]


def test_calls_by_region(printed_query, calls):
    windows = Counter((math.ceil(seconds(field(call, "CallRecTime")) / 5) * 5, call["SwitchNum"]) for call in calls)
    found = [((seconds(row["WindowEnd"]), row["SwitchNum"]), row["CallCount"]) for row in printed_query(2)]
    assert sorted(found) == sorted(windows.items())


def test_fraud(printed_query, calls):
    timed = [(seconds(field(call, "CallRecTime")), call) for call in calls]
    pairs = [
        (later, a["CallingIMSI"], a["CallingNum"], b["CallingNum"], a["SwitchNum"], b["SwitchNum"])
        for earlier, a in timed
        for later, b in timed
        if 1 <= later - earlier <= 5 and a["CallingIMSI"] == b["CallingIMSI"] and a["SwitchNum"] != b["SwitchNum"]
    ]
    found = [(seconds(row.pop("Time")), *row.values()) for row in printed_query(3)]
    assert len(found) == 129
    assert sorted(found) == sorted(pairs)


def test_mask_and_ingest(penstock, shared):
    source = shared / "data/nyc_taxi_data.csv"
    penstock("run", shared / "workloads/mask.flow.yaml", "-p", f"source={source}", "-p", "target=lake")
    names = penstock.files("lake")
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\d-\d\d/[^_].*\.json", name) for name in names)
    files = [penstock.rows(f"lake/{name}") for name in names]
    assert [len(rows) for rows in files] == [5000, 386]

    with source.open(newline="") as file:
        trips = [{name: cell or None for name, cell in trip.items()} for trip in csv.DictReader(file)]
    paid_by_card = [trip for trip in trips if trip["credit_card"]]
    for trip in paid_by_card:
        trip["credit_card"] = trip["credit_card"][-4:].rjust(len(trip["credit_card"]), "x")
    assert len(paid_by_card) == 2433
    assert files[0] + files[1] == trips


def test_products_in_price_order(penstock, shared):
    penstock("generate", "products", "--rows", 3000, "-o", "in.csv")
    penstock("run", shared / "workloads/sort.flow.yaml", "-p", "source=in.csv", "-p", "target=out/Product.csv")
    assert penstock.files("out") == ["Product.csv"]
    products = sorted(csv.DictReader(penstock.read("in.csv").splitlines()), key=lambda row: -float(row["price"]))
    found = list(csv.DictReader(penstock.read("out/Product.csv").splitlines()))
    assert list(found[0]) == ["prodID", "category", "brand", "model", "size", "price", "doublePrice"]
    assert [(row["prodID"], row["price"]) for row in found] == [(row["product_id"], row["price"]) for row in products]
    assert all(float(row["doublePrice"]) == 2 * float(row["price"]) for row in found)
