const project = (name) => ({ test: { name, include: ["test/{cart,page}.test.mjs"] } });

export default { test: { projects: [project("node"), project("edge")] } };
