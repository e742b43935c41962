// History and saving, with no browser.

import { expect, test } from "@playwright/test";

import { DraftEditor, type DraftStorage, type Revision } from "../src/flow/editor";
import { History } from "../src/flow/history";
import { writeIn } from "../src/flow/nodes";

/** A store of revisions, and a way to open editors on it. `afterStoring` runs before a save is answered. */
function store(rewrite = (text: string) => text) {
  const state = { text: "name: a\n", revision: 1, afterStoring: () => {} };
  const load = (): Promise<Revision> => Promise.resolve({ text: state.text, revision: state.revision });
  const storage: DraftStorage = {
    load,
    async save({ text, revision }) {
      if (revision !== state.revision) return "stale";
      Object.assign(state, { text: rewrite(text), revision: revision + 1 });
      const { afterStoring } = state;
      state.afterStoring = () => {};
      afterStoring();
      return load();
    },
  };
  return { state, open: async (mayEdit = true) => new DraftEditor(await load(), storage, mayEdit) };
}

test("typing in one place is undone as one step, until a pause", () => {
  const history = new History("");
  history.record("a", "label", 0);
  history.record("ab", "label", 500);
  history.record("abc", "label", 5000);
  history.record("abc!", "path", 5100);
  const texts = [1, 2, 3, 4].map(() => (history.undo(), history.text));
  expect(texts).toEqual(["abc", "ab", "", ""]);
  history.redo();
  history.record("other");
  expect(history.canRedo).toBe(false);
});

test("what is typed during a save is saved too, even if it does not parse", async () => {
  const { state, open } = store();
  const editor = await open();
  editor.type("name: b\n");
  state.afterStoring = () => editor.type("name: [c");
  expect(await editor.save()).toBe(true);
  expect(state.text).toBe("name: [c");
  expect(editor.snapshot).toMatchObject({
    flow: { name: "b" },
    syntaxProblem: { line: 1 },
    saveState: { kind: "saved" },
  });
});

test("text that the server rewrote is adopted", async () => {
  const { state, open } = store((text) => text.replace("hunter2", "${password}"));
  const editor = await open();
  editor.type("password: hunter2\n");
  await editor.save();
  expect(editor.snapshot.text).toBe("password: ${password}\n");
  expect(state.revision).toBe(2);
});

test("a conflict overwrites nothing, and undo recovers the text that gave way", async () => {
  const { state, open } = store();
  const [first, second] = [await open(), await open()];
  first.type("name: first\n");
  second.type("name: second\n");
  expect([await first.save(), await second.save(), await second.save()]).toEqual([true, false, false]);
  expect([state.text, second.snapshot.saveState.kind]).toEqual(["name: first\n", "conflict"]);
  await second.loadTheirs();
  expect(second.snapshot.text).toBe("name: first\n");
  second.undo();
  expect(await second.save()).toBe(true);
  expect(state.text).toBe("name: second\n");
});

test("a save whose answer was lost is no conflict", async () => {
  const { state, open } = store();
  const editor = await open();
  editor.type("name: b\n");
  state.afterStoring = () => {
    throw new Error("No answer");
  };
  expect(await editor.save()).toBe(false);
  expect(editor.snapshot.saveState.kind).toBe("failed");
  editor.undo();
  expect(await editor.save()).toBe(true);
  expect(state.text).toBe("name: a\n");
});

test("the readers of a route follow when it is renamed", async () => {
  const editor = await store().open();
  const text = "steps:\n  split: {type: route, routes: {long: a, short: b}}\n  next: {from: split.long}\n";
  editor.type(text);
  editor.edit((document) => writeIn(document, ["steps", "split", "routes"], { far: "a", short: "b" }));
  expect(editor.snapshot.text).toBe(text.replaceAll("long", "far"));
});

test("a viewer's editor takes no change", async () => {
  const editor = await store().open(false);
  editor.type("name: b\n");
  expect(editor.snapshot.text).toBe("name: a\n");
});
