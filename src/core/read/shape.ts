import { z } from 'zod';

/** The part of JSON Schema that says how a value is to be read. An empty shape takes anything. */
export interface Shape {
  type?: string | string[];
  anyOf?: Shape[];
  oneOf?: Shape[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
  propertyNames?: { enum?: string[] };
  items?: Shape;
  const?: unknown;
  default?: unknown;
  $comment?: string;
}

const PROSE = 'Unless the text is quoted, a "#" in it is kept and starts no comment.';

/** Text for people to read, where `fixes #12` must not lose its end. */
export const prose = z.string().meta({ $comment: PROSE });

const shapes = new WeakMap<z.ZodType, Shape>();

export function shapeOf(schema: z.ZodType): Shape {
  const shape = shapes.get(schema) ?? (z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }) as Shape);
  shapes.set(schema, shape);
  return shape;
}

const choices = (shape: Shape): Shape[] => (shape.anyOf ?? shape.oneOf)?.flatMap(choices) ?? [shape];

/** The alternatives in `shape` that are of one JSON type. */
export const ofType = (shape: Shape, type: string): Shape[] =>
  choices(shape).filter((choice) => [choice.type].flat().includes(type));

export const isOpen = (shape: Shape): boolean => choices(shape).some((choice) => choice.type === undefined);
export const takes = (shape: Shape, type: string): boolean => isOpen(shape) || ofType(shape, type).length > 0;
export const itemShape = (shape: Shape): Shape => ofType(shape, 'array')[0]?.items ?? {};

export function isProse(shape: Shape): boolean {
  return choices(shape).some((choice) => choice.$comment === PROSE || (choice.items && isProse(choice.items)));
}

export function knownKeys(shape: Shape): string[] {
  const lists = ofType(shape, 'object').map((map) => map.propertyNames?.enum ?? Object.keys(map.properties ?? {}));
  return [...new Set(lists.flat())];
}

/** Undefined when the key is not allowed. */
export function keyShape(shape: Shape, key: string): Shape | undefined {
  const maps = ofType(shape, 'object');
  if (maps.length === 0) return {};
  for (const { properties = {}, additionalProperties: others = true, propertyNames } of maps) {
    if (Object.hasOwn(properties, key)) return properties[key];
    if (others !== false && (propertyNames?.enum?.includes(key) ?? true)) return others === true ? {} : others;
  }
  return undefined;
}
