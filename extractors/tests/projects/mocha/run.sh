export NODE_PATH=$tools/node/node_modules
mocha() { exec "$tools/node/node_modules/.bin/mocha" --no-color "$@"; }

record mocha.log mocha --reporter ./spec-and-xunit.js --reporter-option output=report.xml
save mocha.xml <report.xml
record mocha-dot.log mocha --reporter dot
BROKEN=1 record mocha-load-error.log mocha
CRASH=1 record mocha-crash.log mocha
