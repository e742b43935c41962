// A price list is cast, renamed and sorted into one CSV file, in Data Factory's expressions.
import type { Locator, Page } from "@playwright/test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { expect, expectAccessible, penstock, test } from "../fixture.ts";
import { choose, control, entry, press } from "../forms.ts";
import { createFolderConnection, download, parseCsv, upload } from "./files.ts";
import { addTile, goTo, jobBar, nameNewTile, newCanvas, start } from "./steps.ts";

async function openNew(page: Page, kind: string) {
  await page.getByRole("button", { name: "New", exact: true }).click();
  await page.getByRole("menuitem", { name: kind }).click();
}

/** A new resource is shown a moment after its dialog has closed. */
async function expectShown(page: Page, name: string) {
  await expect(page.getByRole("form", { name: `Settings of ${name}` })).toBeVisible();
}

async function createDataset(page: Page, name: string, connection: string, path: string) {
  const dialog = page.getByRole("dialog");
  await openNew(page, "Dataset");
  await dialog.getByRole("textbox", { name: "Name", exact: true }).fill(name);
  await choose(dialog, "Connection", connection);
  await control(dialog, "Path").fill(path);
  await dialog.getByRole("tab", { name: "Data format" }).click();
  await choose(dialog, "Format", "CSV");
  await expect(dialog.getByRole("switch", { name: "First row is a header" })).toBeChecked();
  await press(dialog, "Create");
  await expectShown(page, name);
}

async function addColumn(pane: Locator, place: number, name: string, expression: string) {
  await press(pane, "Add column");
  await control(entry(pane, `Column ${place}`), "Name").fill(name);
  await control(entry(pane, `Column ${place}`), "Expression").fill(expression);
}

test("a price list goes from one dataset to another, by way of four steps", async ({ page, server }) => {
  test.slow();
  const source = `${penstock("generate", "products", "--rows", "2500")}9999,tablet,=1+1,-Z,0.25,none,"9""",LCD\n`;
  const products = parseCsv(source);
  const sink = join(server.files, "storage/sinkdata");
  const preview = page.getByRole("grid", { name: "Rows after" });
  const firstRow = preview.getByRole("row").nth(1);
  await upload(page, "data/source", "Product.csv", source);

  await test.step("make connections and datasets", async () => {
    await goTo(page, "Connections");
    await page.getByRole("button", { name: "New connection" }).click();
    await createFolderConnection(page, "sourceBlob_LS", "data");
    await expectShown(page, "sourceBlob_LS");
    await openNew(page, "Connection");
    await createFolderConnection(page, "sinkBlob_LS", "storage");
    await expectShown(page, "sinkBlob_LS");
    await createDataset(page, "sourceFiles_Dataset", "sourceBlob_LS", "source/Product.csv");
    await page.getByRole("button", { name: "Test connection" }).click();
    await expect(page.getByText("'data/source/Product.csv' can be read")).toBeVisible();
    await createDataset(page, "sinkRawFiles_Dataset", "sinkBlob_LS", "sinkdata/Product.csv");
    await expect(page.getByRole("navigation", { name: "Resources" }).getByRole("link")).toHaveCount(4);
  });

  await newCanvas(page, "Product prices");
  await page.getByRole("button", { name: "Add an input" }).click();
  await page.getByRole("option", { name: "Files input", exact: true }).click();
  const pane = await nameNewTile(page, "Source");
  await choose(pane, "Dataset", "sourceFiles_Dataset");
  await expect(firstRow).toContainText(products[0]?.model ?? "");
  await page.getByRole("button", { name: "Refresh", exact: true }).click();

  await test.step("cast, rename, double and sort", async () => {
    await page.getByRole("button", { name: "Add after Source" }).click();
    for (const [group, name] of [
      ["Schema modifiers", "Derived column"],
      ["Schema modifiers", "Select"],
      ["Row modifiers", "Sort"],
      ["Outputs", "Files output"],
    ]) {
      await expect(page.getByRole("group", { name: group }).getByRole("option", { name, exact: true })).toBeAttached();
    }
    await page.getByRole("option", { name: "Derived column", exact: true }).click();
    await nameNewTile(page, "Casting");
    await addColumn(pane, 1, "product_id", "toInteger(product_id)");
    await expect(pane).toContainText("toInteger is a function of Data Factory");
    await press(pane, "Use data flow expressions in all steps");
    await addColumn(pane, 2, "price", "toFloat(price)");
    await addColumn(pane, 3, "doublePrice", "toFloat(price)");
    await expect(preview.getByRole("columnheader", { name: "doublePrice" })).toHaveAttribute("title", /added/);

    await addTile(page, "Casting", "Select", "UpdateName");
    await press(pane, "Add all fields");
    await control(entry(pane, "Column 1"), "Name").fill("prodID");
    await press(pane, "Remove column 8");
    await press(pane, "Remove column 6");
    await press(pane, "Move column 6 up");

    await addTile(page, "UpdateName", "Derived column", "Double Price");
    await press(pane, "Add column");
    await choose(entry(pane, "Column 1"), "Name", "doublePrice");
    await press(pane, "Expand Expression");
    await page.getByRole("dialog").getByRole("textbox", { name: "Expression" }).fill("multiply(price, 2)");
    await press(page.getByRole("dialog"), "Done");

    await addTile(page, "Double Price", "Sort", "Sort");
    await press(pane, "Add sort key");
    await control(pane, "Sort key").fill("price");
    await choose(pane, "Direction", "Descending");
  });

  await addTile(page, "Sort", "Files output", "Sink");
  await choose(pane, "Dataset", "sinkRawFiles_Dataset");
  const dearestSampled = Math.max(...products.slice(0, 1000).map(({ price }) => Number(price)));
  await expect(firstRow).toContainText(`${dearestSampled}${2 * dearestSampled}`);
  await expectAccessible(page);
  expect(existsSync(sink), "A preview writes nothing").toBe(false);

  await test.step("run, and look at each step", async () => {
    await start(page);
    await expect(jobBar(page)).toContainText("Finished");
    await jobBar(page).getByRole("link", { name: "Open metrics" }).click();
    await expect(page.getByRole("table", { name: "Stages" }).locator("tbody").getByRole("row")).toHaveText(
      ["Source", "Casting", "UpdateName", "Double Price", "Sort", "Sink"].map(
        (name) => new RegExp(`^${name}.*2,5010.*\\d.*s`),
      ),
    );
    await page.getByRole("button", { name: "Double Price" }).click();
    await page.getByRole("button", { name: "Sort", exact: true }).click();
    await expect(page.getByRole("group", { name: "Details of Double Price" })).toContainText(/prodID.*doublePrice/);
    await expect(page.getByRole("group", { name: "Details of Sort" })).toContainText(/Partitioning.*Sorted/);
    await expectAccessible(page);
  });

  expect(readdirSync(sink)).toEqual(["Product.csv"]);
  const result = await download(page.getByRole("link", { name: "Download Product.csv" }));
  expect(result.name).toBe("Product.csv");
  expect(result.text).toMatch(/^prodID,category,brand,model,size,price,doublePrice\r\n/);
  expect(
    parseCsv(result.text).map((row) => ({ ...row, price: Number(row.price), doublePrice: Number(row.doublePrice) })),
  ).toEqual(
    products
      .map(({ product_id: prodID, category, brand, model, size, price }) => {
        return { prodID, category, brand, model, size, price: Number(price), doublePrice: 2 * Number(price) };
      })
      .sort((first, second) => second.price - first.price),
  );
  expect(await download(page.getByRole("link", { name: "Download for spreadsheets: Product.csv" }))).toEqual({
    name: "Product (spreadsheet).csv",
    text: `\uFEFF${result.text.replace(",=1+1,-Z,", ",'=1+1,'-Z,")}`,
  });
});
