// Asks the emulator itself how many issues it holds.
const answer = await fetch(`http://127.0.0.1:${process.env.PREFLIGHT_UPSTREAM_PORT_github}/repos/shop/site/issues`);
const { length } = await answer.json();
console.log(`The emulator holds ${length} issues.`);
process.exitCode = length === 1 ? 0 : 1;
