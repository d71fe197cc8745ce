import fs from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { errorWithCode, throwing } from "../../support/errors.mjs";
import {
  expectAuthorityChanged,
  expectNestingRefused,
  expectOutcomeUnknown,
  expectStateError,
} from "../../support/state.mjs";
import { always, becomes, stateStorage } from "../../support/storages.mjs";

const fileText = (profiles) => `${JSON.stringify({ version: 2, profiles }, null, 2)}\n`;

function storeWith(workspace) {
  const store = stateStorage();
  store.put(workspace);
  return store;
}

describe("the file", () => {
  test("changes in the one section of the one profile", () => {
    const store = storeWith({ threads: [{}, []] });
    store.put("a\nb", always, "admission", "work");
    store.put(null, always, "transport", "7");
    store.put(false, always, "runtime");
    store.put([1]);
    const profiles = { default: { workspace: [1], runtime: false }, work: { admission: "a\nb" } };
    expect(store.text()).toBe(fileText({ ...profiles, 7: { transport: null } }));
    expect(fs.readdirSync(store.folder, { recursive: true }).sort()).toEqual(["runtime", "state.json"]);
  });

  test.skipIf(process.platform === "win32")("is private, and so is runtime/", () => {
    const { path, runtimeFolder } = storeWith(1);
    expect([path, runtimeFolder].map((it) => fs.statSync(it).mode & 0o777)).toEqual([0o600, 0o700]);
  });

  test("loses a section that becomes undefined, and a profile with its last section", () => {
    const store = storeWith(1);
    store.put(2, always, "runtime");
    store.put(undefined);
    expect(store.text()).toBe(fileText({ default: { runtime: 2 } }));
    store.put(undefined, always, "runtime");
    expect(store.text()).toBe(fileText({}));
  });

  test("shows each reducer the sections as they are now, whoever wrote them last", () => {
    const [store, other] = [stateStorage(), stateStorage()];
    const observed = ({ mutate }) =>
      mutate((value, all) => ({ value, result: all.workspace }), always, "admission");
    for (const letter of "aba") {
      store.write(fileText({ default: { workspace: letter.repeat(5000) } }));
      other.put(letter);
      expect([store, store, other, store].map(observed)).toEqual(
        [5000, 5000, 1, 5000].map((n) => letter.repeat(n)),
      );
    }
  });

  test("has its other sections respelled as JSON.stringify would", () => {
    const store = stateStorage();
    const odd = '{"z":1.0,"1":1E3,"z":-0,"big":1e999,"__proto__":"\\u0041\\uD800\\/"}';
    store.write(`{"version":2,"profiles":{"empty":{},"default":{"admission":${odd}}}}`);
    store.put(1);
    expect(store.text()).toBe(fileText({ empty: {}, default: { admission: JSON.parse(odd), workspace: 1 } }));
  });

  test.each([
    ["the same", { a: 1, b: [2] }],
    ["in another key order", { b: [2], a: 1 }],
    ["the same once it is JSON", { a: { toJSON: () => 1 }, b: [2], c: undefined }],
  ])("is not written for a value that is %s", (_, value) => {
    const store = storeWith({ a: 1, b: [2] });
    expect(store.put(value, { ...always, onPublicationBoundary: expect.unreachable })).toBe("done");
    expect(store.text()).toBe(fileText({ default: { workspace: { a: 1, b: [2] } } }));
  });

  test("is written for a value that has the same bytes in another order", () => {
    const store = storeWith({ a: 1, b: 2 });
    store.put({ a: 2, b: 1 });
    expect(store.profiles().default.workspace).toEqual({ a: 2, b: 1 });
  });

  test("is not created to remove a section", () => {
    expect(storeWith(undefined).text()).toBeUndefined();
  });

  test.each(["__proto__", "toString", "é".repeat(512), "\u007f\ud800"])("can hold profile %#", (profile) => {
    const store = stateStorage();
    const reduce = (current, observed) => ({ value: 1, result: [current, observed] });
    expect(store.mutate(reduce, always, "runtime", profile)).toStrictEqual([undefined, {}]);
    expect(Object.entries(store.profiles())).toEqual([[profile, { runtime: 1 }]]);
  });
});

test.each([
  ["profile", "", "runtime"],
  ["profile", "😀".repeat(256) + "x", "runtime"],
  ["profile", "a\u001f", "runtime"],
  ["profile", 7, "runtime"],
  ["section", "default", "threads"],
  ["section", "default", null],
])("an invalid %s is refused before anything else (%#)", (what, profile, section) => {
  const store = stateStorage();
  const call = () => store.put(1, { isCurrent: expect.unreachable }, section, profile);
  expectStateError(call, "invalid", `Telegram runtime state ${what} is invalid.`);
  expect(fs.readdirSync(store.folder)).toEqual([]);
});

describe("the reducer", () => {
  test.each([1, 10_000])("gets copies of sections of %i characters, whose changes are not kept", (length) => {
    const section = { text: "x".repeat(length) };
    const store = storeWith(section);
    store.put(section, always, "runtime");
    const before = store.text();
    for (let round = 0; round < 2; round++) {
      store.mutate((current, observed) => {
        expect(structuredClone(observed)).toStrictEqual({ workspace: section, runtime: section });
        observed.runtime.text = observed.workspace.text = "changed";
        expect([current, observed.runtime]).toStrictEqual([section, { text: "changed" }]);
        return { value: current, result: 0 };
      });
    }
    expect(store.text()).toBe(before);
  });

  test("keeps its own view when it changes another file, and afterwards", () => {
    const [mine, theirs] = ["mine", "theirs"].map((word) => word.repeat(2000));
    const [store, other] = [storeWith(mine), storeWith(theirs)];
    const observed = store.mutate((_, observed) => ({ value: other.put(1), result: observed }));
    expect([observed.workspace, store.profiles().default.workspace]).toEqual([mine, "done"]);
  });

  test.each([new Map(), undefined, Promise.resolve()])("has its result returned as it is (%#)", (result) => {
    expect(stateStorage().mutate(() => ({ value: 1, result }))).toBe(result);
  });

  test.each([
    ["is async", async () => ({ value: 2, result: 0 })],
    // oxlint-disable-next-line no-thenable
    ["returns a thenable", () => ({ value: 2, result: 0, then: undefined })],
    ["returns nothing", () => {}],
    ["returns an array", () => Object.assign([], { value: 2, result: 0 })],
    ["gives no value", () => ({ result: 0 })],
    ["gives no result", () => ({ value: 2 })],
    ["only inherits them", () => Object.create({ value: 2, result: 0 })],
  ])("is refused if it %s", (_, reduce) => {
    const store = storeWith(1);
    const message = "Telegram runtime state mutations must return a synchronous value and result.";
    expectStateError(() => store.mutate(reduce), "invalid", message);
    expect(store.profiles().default.workspace).toBe(1);
  });

  test.each([
    [() => {}, SyntaxError],
    [1n, TypeError],
  ])("cannot store %s, nor remove the section by trying", (value, error) => {
    const store = storeWith(1);
    expect(() => store.put(value)).toThrow(error);
    expect(store.profiles().default.workspace).toBe(1);
  });

  test("cannot open a second transaction on its file", () => {
    const store = stateStorage();
    expectNestingRefused(() => store.mutate(() => store.put(1, always, "runtime", "work")));
    expect([store.text(), store.put(1)]).toEqual([undefined, "done"]);
  });

  test("shares the set of open transactions with a TypeScript copy in this process", () => {
    const store = stateStorage();
    const open = (globalThis[Symbol.for("@llblab/pi-telegram/active-state-transactions")] ??= new Set());
    onTestFinished(() => open.clear());
    expect([store.mutate(() => ({ value: 1, result: [...open] })), [...open]]).toEqual([[store.path], []]);
    open.add(store.path);
    expectNestingRefused(() => store.put(2));
    expect([...open]).toEqual([store.path]);
  });
});

describe("authority", () => {
  /** A publication whose authority ends at the step `last`. */
  function traced(store, last) {
    const steps = [];
    const publish = () =>
      store.mutate(() => (steps.push("reduce"), becomes("new")()), {
        isCurrent: () => (steps.push("?"), !steps.includes(last)),
        onPublicationBoundary: (boundary) => steps.push(boundary),
        publishRename: (from, to) => (steps.push("rename"), fs.renameSync(from, to)),
      });
    return { steps, publish };
  }

  test("is checked around every step", () => {
    const { steps, publish } = traced(stateStorage());
    publish();
    expect(steps.join(" ")).toBe(
      "? ? reduce ? before-write ? after-write-before-rename ? ? rename after-rename ?",
    );
  });

  test.each(["?", "reduce", "before-write", "after-write-before-rename"])(
    "lost at %s writes nothing",
    (last) => {
      const store = storeWith("old");
      const { steps, publish } = traced(store, last);
      expectAuthorityChanged(publish);
      expect(steps.at(-2) ?? "?").toBe(last);
      expect([store.profiles().default.workspace, fs.readdirSync(store.runtimeFolder)]).toEqual(["old", []]);
    },
  );

  test("lost while waiting for the guard keeps the reducer from running", () => {
    const isCurrent = vi.fn().mockReturnValueOnce(true);
    expectAuthorityChanged(() => stateStorage().mutate(expect.unreachable, { isCurrent }));
  });

  test("lost in a reducer that changes nothing is still an error", () => {
    expectAuthorityChanged(traced(storeWith("new"), "reduce").publish);
  });

  test("lost after the rename leaves the new version, and says that the outcome is unknown", () => {
    const store = storeWith("old");
    expect(expectOutcomeUnknown(traced(store, "after-rename").publish).cause.code).toBe("authority-changed");
    expect(store.profiles().default.workspace).toBe("new");
  });
});

describe("the rename", () => {
  test("moves a whole file from runtime/, which exists only between its boundaries", () => {
    const store = stateStorage();
    const staged = () => fs.readdirSync(store.runtimeFolder).filter((name) => name.endsWith(".tmp"));
    const counts = [];
    const publishRename = (from, to) => {
      expect([dirname(from), to]).toEqual([store.runtimeFolder, store.path]);
      expect(basename(from)).toMatch(new RegExp(`^state\\.json\\.${process.pid}\\.[0-9a-f-]{36}\\.tmp$`));
      expect(fs.readFileSync(from, "utf8")).toBe(fileText({ default: { workspace: 1 } }));
      fs.renameSync(from, to);
    };
    store.put(1, { ...always, publishRename, onPublicationBoundary: () => counts.push(staged().length) });
    expect(counts).toEqual([0, 1, 0]);
  });

  describe.each(["EPERM", "EBUSY", "EACCES"])("that fails with %s", (code) => {
    const failingOnce = () => vi.fn(fs.renameSync).mockImplementationOnce(throwing(errorWithCode(code)));

    test("is tried again with the same file", () => {
      const [store, publishRename] = [storeWith("old"), failingOnce()];
      store.put("new", { ...always, publishRename });
      expect(publishRename.mock.calls[1]).toEqual(publishRename.mock.calls[0]);
      expect(store.profiles().default.workspace).toBe("new");
    });

    test("is not tried again once authority is lost", () => {
      const [store, publishRename] = [storeWith("old"), failingOnce()];
      expectOutcomeUnknown(() =>
        store.put("new", { isCurrent: () => !publishRename.mock.lastCall, publishRename }),
      );
      expect(publishRename).toHaveBeenCalledOnce();
      expect([store.profiles().default.workspace, fs.readdirSync(store.runtimeFolder)]).toEqual(["old", []]);
    });
  });

  const renameThenThrow = (from, to) => (fs.renameSync(from, to), throwing("lost")());
  const throwAfterRename = (boundary) => boundary === "after-rename" && throwing("lost")();
  const disappeared = new Error("Telegram runtime state temporary publication disappeared.");

  test.each([
    ["throws", { publishRename: throwing("lost") }, "lost", "old"],
    ["throws after it has worked", { publishRename: renameThenThrow }, "lost", "new"],
    ["finds nothing to move", { publishRename: throwing(errorWithCode("ENOENT")) }, disappeared, "old"],
    ["is followed by a hook that throws", { onPublicationBoundary: throwAfterRename }, "lost", "new"],
  ])("that %s has an unknown outcome, with its cause", (_, hooks, cause, left) => {
    const store = storeWith("old");
    expect(expectOutcomeUnknown(() => store.put("new", { ...always, ...hooks })).cause).toEqual(cause);
    expect(fs.readdirSync(store.runtimeFolder)).toEqual([]);
    expect(store.mutate((value) => ({ value, result: value }))).toBe(left);
  });
});
