test("prints a line", () => console.log("a whole line"));
test("prints no line feed", () => {
  process.stdout.write("no line feed");
});
