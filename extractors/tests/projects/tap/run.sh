export NODE_PATH=$tools/tap/node_modules
short() { "$@" 2>&1 | sed -E '/^ +[^ :]+( [^ ]+)* \(?(node:|.*node_modules)/{/[,{]$/!d}'; } 2>/dev/null

record tap-node.log short node --test --test-reporter tap --test-reporter-destination stdout \
    --test-reporter junit --test-reporter-destination report.xml node/cart.test.mjs
save tap-node.xml <report.xml
record node-spec.log short node --test --test-reporter spec node/cart.test.mjs
record tap-tape.log short node tape/cart.js
CRASH=1 record tap-tape-crash.log short node tape/cart.js
record tap-bats.log bats --tap bats/cart.bats
record tap-perl.log perl t/cart.t
BROKEN=1 record tap-bail-out.log perl t/money.t
record prove.log prove
record prove-verbose.log prove --verbose --timer
BROKEN=1 record prove-bail-out.log prove
