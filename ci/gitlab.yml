# A GitLab CI template that keeps a failfirst store between pipelines. See docs/ci.md for its use.
#
# A first job passes the cached store, and a plan for balancing shards, to every test job. Each test
# job records into its own copy, and a last job merges the copies and saves the cache.

.failfirst-job:
  image: rust:1-bookworm
  variables:
    GIT_STRATEGY: none
  # Inherit only tags: the project's default scripts, services and caches are for its own jobs.
  inherit:
    default: [tags]
  # A job with no rules would be left out of a merge request's pipeline.
  rules:
    - when: always

failfirst-restore:
  extends: .failfirst-job
  stage: .pre
  cache:
    - key: failfirst-program-$FAILFIRST_REV
      paths: [.failfirst-program]
    - key: failfirst-store
      paths: [.failfirst]
      policy: pull
  script:
    - >
      .failfirst-program/bin/failfirst --version ||
      cargo install --locked --force --git "$FAILFIRST_GIT" --rev "$FAILFIRST_REV" --root .failfirst-program failfirst
    - .failfirst-program/bin/failfirst plan --out .failfirst-plan/plan.json
  artifacts:
    paths: [.failfirst, .failfirst-plan, .failfirst-program]
    expire_in: 1 day

.failfirst:
  before_script:
    - export PATH="$PWD/.failfirst-program/bin:$PATH" FAILFIRST_PLAN="$PWD/.failfirst-plan/plan.json"
  after_script:
    - if [ "$CI_JOB_STATUS" = canceled ]; then partial=--partial; fi
    - .failfirst-program/bin/failfirst record ${FAILFIRST_REPO:+--repo="$FAILFIRST_REPO"} $partial $FAILFIRST_REPORTS || true
    - mkdir -p .failfirst-copies && mv .failfirst ".failfirst-copies/$CI_JOB_ID" || true
  artifacts:
    when: always
    paths: [.failfirst-copies/$CI_JOB_ID]
    expire_in: 1 day

failfirst-keep:
  extends: .failfirst-job
  stage: .post
  allow_failure: true
  cache:
    key: failfirst-store
    paths: [.failfirst]
    when: always
  # Two pipelines must not save at once, or one's results would be lost.
  resource_group: failfirst-store
  script:
    - .failfirst-program/bin/failfirst store merge .failfirst-copies/*
