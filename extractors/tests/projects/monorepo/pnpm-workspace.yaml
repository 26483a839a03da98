packages:
  - packages/*
verifyDepsBeforeRun: false
