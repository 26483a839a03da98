import { test } from "vitest";

if (process.env.BROKEN) throw new Error("no template");
test("renders", () => {});
