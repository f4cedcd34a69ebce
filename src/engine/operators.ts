import type { Addon, OperatorSchema } from '../addon/types.js';
import { readerSchemas } from '../readers/catalogue.js';

/** The engine's operators and the readers, by name. */
export const allOperators = (addon: Addon): OperatorSchema[] =>
  [...addon.operators(), ...readerSchemas(addon.operators())].sort((a, b) => (a.name < b.name ? -1 : 1));
