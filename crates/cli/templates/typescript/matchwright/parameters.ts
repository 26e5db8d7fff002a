// A module's parameters: their JSON Schema, and the reading of given values.

/** The part of JSON Schema that is checked. */
export interface Rules {
  type?: "boolean" | "integer" | "number" | "string" | "array" | "object";
  minimum?: number;
  maximum?: number;
  enum?: unknown[];
  /** For each item of an array. */
  items?: Rules;
  /** For each value of an object. */
  additionalProperties?: Rules;
}

export type Parameter<T> = Rules & { default: T; description: string };

export interface Configured<P> {
  parameters: { [Name in keyof P]: Parameter<P[Name]> };
  /** Checks them against each other. Gives the problem, if there is one. */
  validate?(parameters: P): string | undefined;
}

/** A parameter with the type of its default, unless `rules` has another. */
export function parameter<T>(fallback: T, description: string, rules: Rules = {}): Parameter<T> {
  return { ...rulesOf(fallback), ...rules, description, default: fallback };
}

export class ParameterError extends Error {}

export function schemaOf<P>(module: Configured<P>): string {
  const properties = module.parameters;
  return JSON.stringify({ type: "object", properties, additionalProperties: false });
}

export function read<P>(module: Configured<P>, json: string): P {
  const valid = new Map(Object.entries<Parameter<unknown>>(module.parameters));
  const given: object = JSON.parse(json);
  for (const [name, value] of Object.entries(given)) {
    const rules = valid.get(name);
    if (!rules) refuse(name, `unknown parameter. Valid here: ${[...valid.keys()].join(", ")}`);
    check(name, value, rules);
  }
  const defaults = Object.fromEntries([...valid].map(([name, it]) => [name, it.default]));
  const parameters = { ...defaults, ...given } as P;
  const problem = module.validate?.(parameters);
  if (problem) throw new ParameterError(problem);
  return parameters;
}

function typeOf(value: unknown): string {
  return Array.isArray(value) ? "array" : value === null ? "null" : typeof value;
}

function rulesOf(value: unknown): Rules {
  const type = typeOf(value) as Rules["type"];
  return Array.isArray(value) && value.length > 0 ? { type, items: rulesOf(value[0]) } : { type };
}

function refuse(path: string, problem: string): never {
  throw new ParameterError(`${path}: ${problem}`);
}

function check(path: string, value: unknown, rules: Rules): void {
  const { type, minimum = -Infinity, maximum = Infinity, items, additionalProperties } = rules;
  const expect = (fits: boolean, what: string): void => {
    if (!fits) refuse(path, `must be ${what}, not ${JSON.stringify(value)}`);
  };
  const isOfType = type === "integer" ? Number.isInteger(value) : typeOf(value) === type;
  expect(isOfType || !type, `of type ${type}`);
  expect(rules.enum?.includes(value) ?? true, `one of ${JSON.stringify(rules.enum)}`);
  if (typeof value === "number") {
    expect(value >= minimum, `at least ${minimum}`);
    expect(value <= maximum, `at most ${maximum}`);
  } else if (Array.isArray(value)) {
    value.forEach((item, place) => check(`${path}[${place}]`, item, items ?? {}));
  } else if (typeof value === "object" && value && additionalProperties) {
    for (const [key, item] of Object.entries(value)) {
      check(`${path}.${key}`, item, additionalProperties);
    }
  }
}
