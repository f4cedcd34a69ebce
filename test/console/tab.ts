import { join } from 'node:path';
import type { BrowserContextOptions } from 'playwright-core';
import type { Test } from 'tap';
import { launchBrowser, openPage } from '../support/browser.js';
import { PREFIX, startProxy } from './proxy.js';

export const MARKUP = '<img src="x" onerror=alert(1)>\u202e';
export const MARKUP_SHOWN = '<img src="x" onerror=alert(1)>\\u202e';

export const WIDE = { width: 1200, height: 560 };
export const NARROW = { width: 360, height: 700 };

/** The console in a tab of Chromium, under a proxy's prefix. */
export async function openConsole(t: Test, port: number, options: BrowserContextOptions) {
  const proxy = await startProxy(t, port);
  const { page, faults } = await openPage(await launchBrowser(t), [proxy.origin], options);

  async function checkView(t: Test, message: string): Promise<void> {
    const [overflow, made, all] = await page.evaluate<[number, number, string]>(`[
      document.documentElement.scrollWidth - innerWidth,
      document.querySelectorAll('img[onerror]').length,
      document.title + document.body.lastElementChild.innerHTML,
    ]`);
    const hidden = all.match(/[\p{Cc}\p{Cf}]/gu);
    t.same({ overflow, made, hidden, faults }, { overflow: 0, made: 0, hidden: null, faults: [] }, message);
  }

  return {
    page,
    faults,
    proxy,
    go: (view: string) => page.goto(`${proxy.origin}${PREFIX}#/${view}`),
    region: (name: string) => page.getByRole('region', { name, exact: true }),
    choose: (input: string, name: string, buffer: Buffer) =>
      page.getByLabel(`File for ${input}`).setInputFiles({ name, buffer, mimeType: 'application/octet-stream' }),

    giveToken: async (token: string) => {
      await page.getByLabel('Token', { exact: true }).fill(token);
      await page.keyboard.press('Enter');
    },

    /** Waits for the text, and then checks what must hold of every view. */
    shows: async (t: Test, text: string | RegExp) => {
      await page.locator('main').getByText(text).first().waitFor();
      await checkView(t, `it shows ${text}`);
    },

    /** Checks the view on a phone, in the dark and in the light. HEADRACE_TEST_SCREENSHOTS names a folder for pictures. */
    looksRight: async (t: Test, name: string) => {
      const folder = process.env.HEADRACE_TEST_SCREENSHOTS;
      for (const look of ['narrow', 'dark', 'light']) {
        await page.setViewportSize(look === 'narrow' ? NARROW : WIDE);
        await page.emulateMedia({ colorScheme: look === 'dark' ? 'dark' : 'light' });
        await page.evaluate('new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))');
        await checkView(t, `${name} fits, ${look}`);
        if (folder) await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
      }
    },
  };
}
