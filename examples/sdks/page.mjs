// Pages whoever is on call with Node's own fetch, and tries once more if that fails.
const page = () => fetch("https://pager.test/pages", { method: "POST", body: JSON.stringify({ text: "The shop is down." }) });
const answer = await page().catch(page);
process.exitCode = answer.ok ? 0 : 1;
