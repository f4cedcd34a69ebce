// The TypeScript client in real Chromium, on a page of another origin than the server's.
import t from 'tap';
import { mockServer, relayTo, smallFiles } from '../clients/typescript/rig.js';
import { pageWithClient } from '../support/browser.js';
import { png } from '../support/inputs.js';
import { serveData } from '../support/readers.js';
import type * as headrace from '#client';

/** No WebSocket protocol can hold this as it is. */
const token = 'a/b+c??>>==';

t.test('run, read and stream work in a browser, and a refusal has its words', async (t) => {
  const site = `http://${await mockServer(t, (_request, response) => response.end())}`;
  const { service, write } = await serveData(t, { 'api-tokens': token, 'allowed-origins': site });
  const relay = await relayTo(t, service.port);
  const { page, faults } = await pageWithClient(t, site, `http://${relay.url}`);
  await page.exposeFunction('cut', relay.cut);
  const { keys, spec } = smallFiles(write, 20);

  const seen = await page.evaluate(
    async ({ url, token, spec, image }) => {
      const globals = globalThis as unknown as { headrace: typeof headrace; cut(): Promise<void> };
      const { Client, toFloat32 } = globals.headrace;
      const client = new Client(url, { token });
      const file = new File([new Uint8Array(image)], 'white.png');
      const white = toFloat32((await client.run('classify', file)).tensor('out'))[0]?.toFixed(2);
      const sizes = [];
      for await (const batch of client.stream('classify', [file, [file, file]])) sizes.push(batch.size);

      await client.put(spec);
      const keys = [];
      for await (const batch of client.read('files')) if (keys.push(...(batch.keys ?? [])) === 4) await globals.cut();

      const refused = [client.read('nope'), new Client(url).read('files'), client.read('files', { checkpoint: 'x' })];
      const codes = await Promise.all(
        refused.map((each) => each.next().catch(({ code }: headrace.HeadraceError) => code)),
      );
      return { white, sizes, keys: keys.sort(), codes, defaultUrl: new Client().url };
    },
    { url: relay.url, token, spec, image: [...png(8, 8, 255)] },
  );
  const codes = ['pipeline_not_found', 'unauthorized', 'invalid_checkpoint'];
  t.same(seen, { white: '2.25', sizes: [1, 2], keys, codes, defaultUrl: site });
  t.same(faults, []);
});
