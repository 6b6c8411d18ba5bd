import type { Configuration } from '../catalog/index.js';

/**
 * Returns a `Send` for one of the settings' URLs, as it is written there. Each endpoint has its own guard, so that
 * trusting one does not let another reach a private address.
 */
export async function endpointSend(
  { settings, trustedEndpoints }: Configuration,
  writtenUrl: string,
  allowPrivate: string[],
) {
  const { AddressGuard, createSend } = await import('../http/index.js');
  const guard = new AddressGuard([...settings.allowPrivate, ...allowPrivate], () =>
    trustedEndpoints.includes(writtenUrl),
  );
  return { guard, send: createSend(guard, settings) };
}
