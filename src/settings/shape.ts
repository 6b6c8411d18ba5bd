import { z } from 'zod';
import { settingsSchema } from './schema.js';

/** The part of JSON Schema that describes what a setting accepts. */
export interface Shape {
  type?: string | string[];
  anyOf?: Shape[];
  items?: Shape;
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
}

let root: Shape | undefined;

export function settingsShape(): Shape {
  root ??= z.toJSONSchema(settingsSchema, { io: 'input' }) as Shape;
  return root;
}

export const accepts = (shape: Shape, type: string): boolean =>
  [shape.type].flat().includes(type) || (shape.anyOf ?? []).some((choice) => accepts(choice, type));

export function shapeWithin(shape: Shape | undefined, key: PropertyKey): Shape | undefined {
  if (typeof key === 'number') return shape?.items;
  if (shape?.properties && Object.hasOwn(shape.properties, key)) return shape.properties[String(key)];
  return typeof shape?.additionalProperties === 'object' ? shape.additionalProperties : undefined;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
