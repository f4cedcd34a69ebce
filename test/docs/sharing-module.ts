import { transformSync } from 'esbuild';

/** TypeScript or JavaScript as a module that leaves its top-level names in the global scope, for the next one. */
export function asSharingModule(source: string): string {
  const tsconfigRaw = { compilerOptions: { verbatimModuleSyntax: true } };
  const { code } = transformSync(source, { loader: 'ts', tsconfigRaw });
  // Only the engine knows which words are bindings, and a direct eval asks it.
  const words = JSON.stringify([...new Set(code.match(/[A-Za-z_$][\w$]*/g))]);
  return `${code}
for (const _word of ${words}) {
  try {
    if (eval(_word) !== globalThis[_word]) globalThis[_word] = eval(_word);
  } catch {}
}`;
}
