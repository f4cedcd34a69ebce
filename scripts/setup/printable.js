// Set-up needs this before anything is compiled, so it lies here. The service has it as `#printable`.

/** What a terminal would obey, or what reorders or breaks a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\p{Cs}]/gu;

/** @param {string} character */
const escaped = (character) =>
  character < ' '
    ? JSON.stringify(character).slice(1, -1)
    : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/**
 * One line that shows as the text that it is. The escapes are JSON's, so a line of JSON keeps its meaning.
 * @param {string} text
 */
export const printable = (text) => text.replace(UNPRINTABLE, escaped);
