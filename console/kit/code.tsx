import { useState } from 'preact/hooks';

/** Only a secure page has a clipboard. On any other, this selects the card's code for the keyboard to copy. */
export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState<string>();
  const copy = ({ currentTarget }: MouseEvent) => {
    const code = (currentTarget as Element).closest('.card')?.querySelector('pre');
    const select = () => code && getSelection()?.selectAllChildren(code);
    if (isSecureContext) navigator.clipboard.writeText(`${text}\n`).then(() => setCopied(text), select);
    else select();
  };
  return <button onClick={copy}>{copied === text ? 'Copied' : isSecureContext ? 'Copy' : 'Select'}</button>;
}

const TOKENS = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false)/;

const kindOf = (token: string) => (token.endsWith(':') ? 'key' : token.startsWith('"') ? 'text' : 'literal');

const colouredJson = (line: string) =>
  line.split(TOKENS).map((part, index) => (index % 2 ? <span class={kindOf(part)}>{part}</span> : part));

/** Each line is an element, since a line break within text would be shown as an escape. */
export const Code = ({ text, isJson = false }: { text: string; isJson?: boolean }) => (
  <pre class="code" tabIndex={0}>
    {text.split('\n').map((line) => (
      <div>{line === '' ? <br /> : isJson ? colouredJson(line) : line}</div>
    ))}
  </pre>
);
