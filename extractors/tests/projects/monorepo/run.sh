# Both tools get no variables but these, so that they neither call home nor group their output.
offline() {
    env -i PATH="$tools/monorepo/node_modules/.bin:$tools/node/node_modules/.bin:$PATH" HOME="$work" \
        TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1 \
        npm_config_update_notifier=false pnpm_config_update_notifier=false "$@"
}

record monorepo-pnpm.log offline pnpm --recursive --no-bail --workspace-concurrency 2 test
# pnpm would refuse to run if this named npm, and Turborepo needs it.
sed -i 's/"private": true,/&\n  "packageManager": "npm@10.0.0",/' package.json
record monorepo-turbo.log offline turbo run test --continue --log-order stream
