import { z } from 'zod';

/* Each feature builds its part of the status, and the schemas of its replies, from these. */

export const toSeconds = (ms: number): number => Math.floor(ms / 1000);

/** A flag appears, with its own name as its value, only while it is true. */
export const statusFlag = <Name extends string>(name: Name, on: boolean) =>
  (on ? { [name]: name } : {}) as Partial<Record<Name, Name>>;

export const flagFields = <const Name extends string>(...names: Name[]) =>
  Object.fromEntries(names.map((name) => [name, z.literal(name).optional()])) as {
    [One in Name]: z.ZodOptional<z.ZodLiteral<One>>;
  };

export const fieldsOf = <const Name extends string, Type extends z.ZodType>(type: Type, ...names: Name[]) =>
  Object.fromEntries(names.map((name) => [name, type])) as Record<Name, Type>;

export const countFields = <const Name extends string>(...names: Name[]) => fieldsOf(z.int(), ...names);

export const timeField = () => z.int().describe('Seconds since the epoch');
