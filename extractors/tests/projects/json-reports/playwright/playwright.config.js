module.exports = {
  retries: 1,
  workers: 1,
  projects: [{ name: 'chromium' }, { name: 'firefox' }],
  reporter: [
    ['junit', { outputFile: 'report.xml' }],
    ['allure-playwright', { detail: false }],
    ['playwright-ctrf-json-reporter'],
  ],
};
