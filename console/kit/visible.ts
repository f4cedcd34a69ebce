import { options } from 'preact';

/** Controls, marks of direction and other characters without a shape, but for the joiners that scripts and emoji need. */
const HIDDEN = /(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const TEXT_ATTRIBUTES = ['title', 'alt', 'aria-label'];

export const visible = (text: string) =>
  text.replace(HIDDEN, (character) => {
    const digits = (character.codePointAt(0) ?? 0).toString(16);
    return digits.length > 4 ? `\\u{${digits}}` : `\\u${digits.padStart(4, '0')}`;
  });

const visibleIn = (child: unknown): unknown =>
  typeof child === 'string' ? visible(child) : Array.isArray(child) ? child.map(visibleIn) : child;

/** Does so for all that is rendered, so that no view can forget. Preact itself never reads text as HTML. */
export function showHiddenCharacters(): void {
  options.vnode = ({ type, props }) => {
    if (typeof props !== 'object') return;
    const all = props as Record<string, unknown>;
    for (const name of typeof type === 'string' ? ['children', ...TEXT_ATTRIBUTES] : ['children']) {
      if (name in all) all[name] = visibleIn(all[name]);
    }
  };
}
