// The manual's pages that have slow examples, with those included.
import { resolve } from 'node:path';
import t from 'tap';
import { runExamples } from '../docs/examples.js';
import { type Page, pages } from '../docs/pages.js';
import { testingAddonPath } from '../memory/rig.js';
import { clientPython } from '../support/python-client.js';
import { tritonPython } from '../support/triton-client.js';

/** pip installs into the page's own folder, and takes the dependencies that are there already. 0 turns isolation off. */
const PIP = { PIP_TARGET: '.packages', PIP_NO_INDEX: '1', PIP_NO_DEPS: '1', PIP_NO_BUILD_ISOLATION: '0' };

const client = await clientPython({ torch: true });
const torch = { ...client, env: { ...client.env, ...PIP, PYTHONPATH: `${PIP.PIP_TARGET}:${client.env.PYTHONPATH}` } };
const transformers = await clientPython({ transformers: true });
const triton = { ...(await tritonPython()), env: {} };

/** The pages share a server, so the one that makes it leak goes last. */
const leaks = ({ blocks }: Page) => Number(blocks.some(({ code }) => code.includes('testing.leak')));

await runExamples(
  t,
  pages
    .filter(({ blocks }) => blocks.some(({ markers }) => markers.deep !== undefined))
    .sort((a, b) => leaks(a) - leaks(b)),
  {
    deep: true,
    pythonFor: ({ code }) =>
      code.includes('tritonclient') ? triton : code.includes('from transformers') ? transformers : torch,
    serverEnv: { HEADRACE_ADDON: resolve(testingAddonPath()) },
  },
);
