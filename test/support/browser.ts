import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { build } from 'esbuild';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import type { Test } from 'tap';
import { ensureSystemPackages } from '../../scripts/setup/system-packages.js';
import { packageRoot } from '../../src/base/files.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
/** Without these, Chromium calls its maker at every start. */
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.HEADRACE_TEST_CHROMIUM || onPath.find((path) => existsSync(path));
}

/** The Chromium that HEADRACE_TEST_CHROMIUM names, or the one on the PATH, or Debian's. It closes with the test. */
export async function launchBrowser(t: Test): Promise<Browser> {
  await ensureSystemPackages([{ name: 'chromium', usable: () => findChromium() !== undefined }]);
  const browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
  t.teardown(() => browser.close());
  return browser;
}

/**
 * A page with storage of its own. `faults` gathers uncaught errors, breaches of its content security policy, and
 * requests beyond `origins`.
 */
export async function openPage(
  browser: Browser,
  origins: string[],
  options: BrowserContextOptions = {},
): Promise<{ page: Page; faults: string[] }> {
  const page = await browser.newPage(options);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted ?Type|TrustedHTML/i.test(message.text())) faults.push(message.text());
  });
  page.on('request', (request) => {
    const { protocol, origin } = new URL(request.url());
    if (protocol !== 'data:' && !origins.includes(origin)) faults.push(`A request went to ${request.url()}`);
  });
  return { page, faults };
}

/** A page of `site` that has the TypeScript client as the global `headrace`, and may call `server`. */
export async function pageWithClient(t: Test, site: string, server: string): ReturnType<typeof openPage> {
  const { outputFiles } = await build({
    absWorkingDir: packageRoot,
    entryPoints: ['clients/typescript/src/index.ts'],
    bundle: true,
    globalName: 'headrace',
    write: false,
  });
  const opened = await openPage(await launchBrowser(t), [site, server]);
  await opened.page.goto(site);
  await opened.page.addScriptTag({ content: outputFiles[0]?.text });
  return opened;
}
