import { describe, expect } from "vitest";
import { test } from "./dashboard";

describe("an agent's questions", () => {
  test.scoped({ options: { files: false } });

  test("are answered with a choice or in words, and never in bulk", async ({ gate, ui }) => {
    const call = await gate.mcp();
    const chosen = call("ask_user", {
      question: "Deploy <b>where</b>?",
      context: "The tests pass.",
      choices: ["staging", "production"],
    });
    await ui.shows("Deploy <b>where</b>?");
    await ui.press("x");
    await ui.sees("Approve 0");
    await ui.press("Escape");
    await ui.page.getByRole("radio", { name: "staging" }).check();
    await ui.armed();
    await ui.expectAccessible();
    await ui.button(/^Send answer/).click();
    expect(JSON.parse((await chosen).text)).toEqual({ status: "approved", approved: true, answer: "staging" });

    const written = call("ask_user", { question: "Which branch?" });
    await ui.shows("Which branch?");
    await ui.page.getByRole("textbox", { name: "Your answer" }).fill("a new one");
    await ui.approveBy("Enter");
    expect(JSON.parse((await written).text).answer).toBe("a new one");

    await ui.go("History");
    await ui.page.locator(".entry").first().click();
    await ui.sees("a new one");
  });
});
