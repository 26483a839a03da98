module.exports = (name) => require("fs").appendFileSync(process.env.TRACE, `${name}\n`);
