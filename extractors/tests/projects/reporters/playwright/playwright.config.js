module.exports = {
  retries: 1,
  workers: 1,
  projects: [{ name: 'chromium' }, { name: 'Mobile Safari' }],
  reporter: [['junit', { outputFile: 'report.xml' }]],
};
