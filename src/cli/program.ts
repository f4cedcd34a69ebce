import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { version } from '../base/files.js';
import type { Context } from './context.js';
import { usageError } from './failure.js';
import { type Host, type Outcome, Terminal } from './terminal.js';

type Action = (context: Context, ...args: never[]) => Promise<Outcome>;

const FOOTER = `
Examples:
  headrace run classify photos/ -o tensors/   A file of tensors for each photo; needs no server
  headrace serve                              Serve on http://127.0.0.1:8000
  headrace apply pipeline.yaml                Store a pipeline there
  headrace explain classify                   Its plan, and what holds it back

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 some items failed, 4 no server answers, 5 a leak or a fault was found.
"headrace COMMAND --help" tells more.`;

const SPEC_OR_NAME = "a spec file, - for stdin, hf://ORG/MODEL, a model's folder, or the name of a stored pipeline";

const examples = (...lines: string[]) => ['', 'Examples:', ...lines.map((line) => `  headrace ${line}`)].join('\n');

const whole = (least: number) => (text: string) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from ${least}.`);
};

function seconds(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number of seconds above 0.');
}

const pairs = (flags: string, doc: string) =>
  new Option(flags, doc).argParser((text, earlier: string[][] = []) => {
    const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
    if (key === undefined || value === undefined) throw new InvalidArgumentError('It must have "=" between two parts.');
    return [...earlier, [key, value]];
  });

const importOption = () =>
  pairs(
    '--import <key=value>',
    'for a DALI pipeline or a Hugging Face config: batch_size, num_threads, device, outputs, ragged or processor',
  );

/** A command's code is loaded when it runs, so that help is quick. */
function declare(program: Command, perform: (load: () => Promise<Action>) => (...args: unknown[]) => Promise<void>) {
  const command = (usage: string, description: string, load: () => Promise<Action>) =>
    program.command(usage).description(description).action(perform(load));

  const pipelines = () => import('./commands/pipelines.js');
  const memory = () => import('./commands/memory.js');

  program.command('serve').description('start the server').usage('[flags]');

  program
    .command('private-server <descriptor>', { hidden: true })
    .action(perform(async () => (await import('./commands/private-server.js')).privateServer));

  command('run', 'turn files into tensors', async () => (await import('./commands/run.js')).run)
    .argument('<pipeline>', `${SPEC_OR_NAME}, also as NAME@REVISION`)
    .argument('[paths...]', 'files and folders; none for a pipeline with readers')
    .requiredOption(
      '-o, --output <path>',
      'a folder or s3://BUCKET/PREFIX; or one .safetensors, .npy, .png, .jpg, .tar or .parquet file',
    )
    .addOption(
      new Option('--format <format>', 'of the results in a folder').choices([
        'safetensors',
        'npy',
        'png',
        'jpg',
        'tar',
        'parquet',
      ]),
    )
    .option(
      '--shard-size <samples>',
      'write shards of so many samples (default for tar, parquet and S3: 1000)',
      whole(1),
    )
    .option('--shard <K/N>', 'be worker K of N, from 0 (JOB_COMPLETION_INDEX and JOB_COMPLETIONS)')
    .option('--allow-failures', 'exit with 0 although some samples were bad')
    .option('--only <output>', "keep just this one of the pipeline's outputs")
    .addOption(pairs('--input <name=path>', 'files for the input of this name, paired with the others by their names'))
    .addOption(new Option('--overwrite', 'replace results that exist').conflicts('skipExisting'))
    .option('--skip-existing', 'keep results that exist, and make the rest')
    .option('--batch-size <count>', 'the samples in each call', whole(1))
    .option('--seed <number>', 'make random results repeatable', whole(0))
    .addOption(pairs('-p, --parameter <name=value>', 'set a parameter that the pipeline declares'))
    .option('--timeout <seconds>', 'fail the samples of a call that takes longer', seconds)
    .addOption(importOption())
    .addHelpText('after', '\nUnless a server is named, it starts one of its own.')
    .addHelpText(
      'after',
      examples(
        'run classify photos/ -o tensors/        photos/a/x.jpg becomes tensors/a/x.jpg.safetensors',
        'run classify a.jpg b.jpg -o batch.npy   One stacked array',
        'run resize.yaml photos/ -o s3://bucket/small --format tar --shard 0/4',
        'run segment.yaml --input images=photos/ --input masks=masks/ -o out/',
      ),
    );

  command('apply', 'create or replace pipelines', async () => (await pipelines()).apply)
    .argument(
      '<paths...>',
      "JSON or YAML specs, DALI pipelines, Hugging Face configs, folders of them, - for stdin, hf://ORG/MODEL, or a model's folder",
    )
    .option('--name <name>', "in place of the spec's name, or the file's")
    .option('--dry-run', 'check and say what would change, but store nothing')
    .option('--no-promote', 'store a revision, and leave the current one')
    .addOption(importOption())
    .addHelpText(
      'after',
      examples(
        'apply pipelines/',
        'apply model_repository/',
        'apply hf://openai/whisper-small',
        'apply model.dali --name resnet --import outputs=pixels',
      ),
    );

  command('list', 'list the pipelines', async () => (await pipelines()).list).option(
    '--label <key=value>',
    'only those with this label; repeat it for those that have several',
    (label: string, earlier: string[] = []) => [...earlier, label],
  );

  const revisions = () => import('./commands/revisions.js');
  command('revisions <name>', "list a pipeline's revisions", async () => (await revisions()).revisions);
  command('promote <name> <revision>', 'roll a revision out, or back', async () => (await revisions()).promote);
  command('diff <name> <revision> [other]', 'compare revisions', async () => (await revisions()).diff);

  command('delete <names...>', 'delete pipelines', async () => (await pipelines()).destroy);

  command(
    'explain',
    "show a pipeline's plan and bottleneck",
    async () => (await import('./commands/explain.js')).explain,
  )
    .argument('<pipeline>', SPEC_OR_NAME)
    .addOption(importOption())
    .addHelpText(
      'after',
      examples(
        'explain pipeline.yaml   Placement, fusion and transfers',
        'explain classify        Also time and memory',
      ),
    );

  command('index <name>', "count a reader's files and samples", async () => (await pipelines()).index);
  command('memory', 'show memory by pool and owner', async () => (await memory()).memory);
  command('release', 'return unused memory', async () => (await memory()).release);
  command('leaks', 'look for leaks; exits with 5 on one', async () => (await memory()).leaks);
  command('doctor', 'check the engine, GPU and codecs', async () => (await import('./commands/doctor.js')).doctor);
  command('schema', 'print the JSON Schema of a spec', async () => (await pipelines()).schema).addHelpText(
    'after',
    examples('schema > spec.schema.json'),
  );
}

/** Runs any command but a server, and gives its exit code. */
export async function runCommand(argv: string[], host: Host, buildEngine: () => Promise<void>): Promise<number> {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  // Known before parsing, since that may fail.
  const terminal = new Terminal(host, argv.slice(0, end).includes('--json'));
  let [help, outcome]: [string, Outcome | undefined] = ['', undefined];

  const program = new Command('headrace')
    .description('Preprocessing pipelines as a service, on CUDA and CPU.')
    .option('--url <url>', 'the server (HEADRACE_URL; default: http://127.0.0.1:8000)')
    .option('--token <token>', 'its bearer token (HEADRACE_TOKEN)')
    .option('--json', 'print one JSON document, also for an error')
    .version(version)
    .addHelpText('after', FOOTER)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({
      writeOut: (text) => (help += text),
      writeErr: (text) => (help += text),
      outputError: () => undefined,
      getOutHasColors: () => false,
      getErrHasColors: () => false,
    })
    .exitOverride();

  declare(program, (load) => async (...args) => {
    const { url = host.env.HEADRACE_URL || undefined, token = host.env.HEADRACE_TOKEN } =
      program.opts<Partial<Context>>();
    outcome = await (await load())({ host, terminal, url, token, buildEngine }, ...(args as never[]));
  });
  if (argv.includes('serve')) {
    const { serveHelp } = await import('./commands/serve.js');
    program.commands[0]?.configureHelp({ showGlobalOptions: false }).addHelpText('after', serveHelp());
  }

  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) outcome = terminal.failed(error);
    else if (error.code === 'commander.version') outcome = { document: { version }, lines: [version] };
    else if (error.exitCode !== 0 && argv.length > 0) {
      const cause = error.code === 'commander.help' ? 'name a command' : error.message.replace(/^error: |\.$/g, '');
      const [, said = cause, meant] = /^(.*)\n\((Did you mean .*)\)$/s.exec(cause) ?? [];
      outcome = terminal.failed(
        usageError(`${said.charAt(0).toUpperCase()}${said.slice(1)}. ${meant ?? 'See --help.'}`),
      );
    }
  }
  return terminal.finish(outcome ?? { document: { help }, lines: help.trimEnd().split('\n') });
}
