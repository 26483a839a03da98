module.exports = (config) =>
  config.set({
    frameworks: ["jasmine"],
    files: ["test/*.js"],
    browsers: ["jsdom"],
    listenAddress: "127.0.0.1",
    hostname: "127.0.0.1",
    singleRun: true,
    colors: false,
    client: { jasmine: { random: false } },
    junitReporter: { outputFile: "report.xml", outputDir: "." },
  });
