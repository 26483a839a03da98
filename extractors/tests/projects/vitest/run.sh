# vitest FOLDER ARGUMENT...: runs the version in that folder. Some variables change its reporter.
vitest() {
    ln -sfn "$tools/$1/node_modules" node_modules
    env -i PATH="$PATH" CI=1 NO_COLOR=1 BROKEN="${BROKEN:-}" \
        node_modules/.bin/vitest run --no-cache --no-file-parallelism "${@:2}"
}

record vitest.log vitest vitest
record vitest-verbose.log vitest vitest --reporter verbose --reporter junit --outputFile report.xml
save vitest.xml <report.xml
record vitest-dot.log vitest vitest --reporter dot
record vitest-projects.log vitest vitest --config projects.config.mjs
BROKEN=1 record vitest-load-error.log vitest vitest page money
record vitest-1.log vitest old-vitest
record vitest-1-verbose.log vitest old-vitest --reporter verbose
