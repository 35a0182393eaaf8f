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

const PROSE = 'A "#" in the text starts a comment only after two spaces and before one.';
const PATH_WITH_REASON = 'What follows a "#" is kept, as the reason for the path.';

/** Text for people to read, where `fixes #12` must not lose its end. */
export const prose = z.string().meta({ $comment: PROSE });

export const pathWithReason = z.string().meta({ $comment: PATH_WITH_REASON });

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

function isMarked(shape: Shape, mark: string): boolean {
  return choices(shape).some((choice) => choice.$comment === mark || (choice.items && isMarked(choice.items, mark)));
}

export const keepsComments = (shape: Shape): boolean => isMarked(shape, PATH_WITH_REASON);
export const isProse = (shape: Shape): boolean => isMarked(shape, PROSE) || keepsComments(shape);

/** One text is taken for a list of one here, so several lines must not be folded into one unasked. */
export const isListOfTexts = (shape: Shape): boolean =>
  !takes(shape, 'string') && takes(shape, 'array') && !takes(itemShape(shape), 'object');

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
