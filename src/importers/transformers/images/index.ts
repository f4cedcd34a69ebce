// transformers' image processors. A family names its classes and its own settings, and builds its outputs.
import type { Family } from '../family.js';
import { CLASSIFIERS } from './classifiers.js';
import { DETECTORS } from './detectors.js';
import { PATCHERS } from './patchers.js';
import { TILERS } from './tilers.js';

export const IMAGE_FAMILIES: Family[] = [...CLASSIFIERS, ...DETECTORS, ...PATCHERS, ...TILERS];
