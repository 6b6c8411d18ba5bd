import { z } from '@hono/zod-openapi';
import { OUTCOMES, VERSION } from '../model/index.js';
import { type App, COLLECTION } from '../routing/index.js';
import { SETTING_GROUPS, settingsSchema, settingsWith } from '../settings/index.js';

export const SETTINGS = { $ref: '#/components/schemas/Settings' };

/** Each setting as it is written, with its description and default, its group, and whether the API may change it. */
function settingsComponent(): object {
  const { properties = {} } = z.toJSONSchema(settingsSchema, { io: 'input' });
  const operatorOnly: string[] = settingsWith('operator-only');
  const entries = Object.entries(SETTING_GROUPS).flatMap(([group, settings]) =>
    Object.entries(settings).map(([name, { def }]) => [
      name,
      {
        ...(properties[name] as object),
        // Zod leaves out the default of a value that it transforms.
        default: def.defaultValue,
        'x-group': group,
        ...(operatorOnly.includes(name) && { readOnly: true }),
      },
    ]),
  );
  return {
    type: 'object',
    description: 'Laid over the stored settings. null puts one back to its default.',
    properties: Object.fromEntries(entries),
    additionalProperties: false,
  };
}

export function openApiDocument(app: App): object {
  const document = app.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'Seine', version: VERSION },
    security: [{ token: [] }],
  });
  const search = document.paths?.[`${COLLECTION}/search`]?.get;
  if (search) search.security = [{ token: [] }, { searchKey: [] }];
  return {
    ...document,
    'x-outcomes': OUTCOMES,
    components: {
      schemas: { ...document.components?.schemas, Settings: settingsComponent() },
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer' },
        searchKey: { type: 'apiKey', in: 'query', name: 'key' },
      },
    },
  };
}
