/** One word that an enum argument takes: the plain spelling, and DALI's. */
export interface EnumValue {
  name: string;
  aliases: string[];
}

export interface ArgumentSchema {
  name: string;
  doc: string;
  /** Only readers take an object, or a list of strings or enums. */
  type: 'bool' | 'int' | 'float' | 'string' | 'enum' | 'object';
  /** Takes a list of its type; a lone value stands for a list of one. */
  list: boolean;
  required: boolean;
  /** May be given as `{from: "id"}`. */
  perSample: boolean;
  /** `ignored` only tunes DALI's speed and takes any value; `refused` would change results and is not implemented. */
  support: 'supported' | 'ignored' | 'refused';
  values?: EnumValue[];
  default?: boolean | number | string | number[];
  minimum?: number;
  maximum?: number;
}

export interface OperatorSchema {
  name: string;
  doc: string;
  minInputs: number;
  maxInputs: number;
  /** The least, where `outputsFrom` names an argument that has an item for each. */
  outputs: number;
  outputsFrom?: string;
  devices: ('cpu' | 'gpu')[];
  args: ArgumentSchema[];
}
