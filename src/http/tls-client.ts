import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { isIP, type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { errorCode, UsageError } from '../model/index.js';
import { tlsFailure } from './fetch-error.js';

/** This OpenSSL option allows servers that predate RFC 5746, which browsers still talk to. */
const LEGACY_SERVER_CONNECT = 4;

const certificatesIn = (path: string): string[] =>
  readFileSync(path, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];

function readAuthorities(path: string): string[] {
  const refuse = (problem: string) => new UsageError(`caFile: ${path} ${problem}`, 'caFile');
  let certificates: string[];
  try {
    certificates = certificatesIn(path);
  } catch (error) {
    throw refuse(`cannot be read (${errorCode(error)}); give the path of a PEM file`);
  }
  if (certificates.length === 0) {
    throw refuse('holds no PEM certificate; convert a DER file with: openssl x509 -inform der -in FILE -out ca.pem');
  }
  const { X509Certificate } = process.getBuiltinModule('node:crypto');
  try {
    return certificates.map((pem) => new X509Certificate(pem.replace(/^[ \t]+/gm, '')).toString());
  } catch {
    throw refuse('holds a damaged certificate; export it again');
  }
}

/** An explicit list of authorities replaces Node's defaults, so the defaults must be added to it. */
function defaultAuthorities(tls: typeof import('node:tls')): string[] {
  if (tls.getCACertificates) return tls.getCACertificates('default');
  try {
    return [...tls.rootCertificates, ...certificatesIn(process.env.NODE_EXTRA_CA_CERTS ?? '')];
  } catch {
    return [...tls.rootCertificates];
  }
}

/** Starts TLS on open sockets. They share one context, because building a context parses every root certificate. */
export class TlsClient {
  readonly #authorities: string[] | undefined;
  #context: SecureContext | undefined;

  constructor(caFile: string | null) {
    this.#authorities = caFile ? readAuthorities(caFile) : undefined;
  }

  async secure(socket: Socket, host: string, track: (socket: Socket) => void): Promise<Socket> {
    const tls = process.getBuiltinModule('node:tls');
    this.#context ??= tls.createSecureContext({
      ca: this.#authorities && [...defaultAuthorities(tls), ...this.#authorities],
      secureOptions: LEGACY_SERVER_CONNECT,
    });
    try {
      const secured = tls.connect({
        socket,
        host,
        servername: isIP(host) ? undefined : host,
        secureContext: this.#context,
        ALPNProtocols: ['http/1.1'],
      });
      track(secured);
      await once(secured, 'secureConnect');
      return secured;
    } catch (error) {
      throw tlsFailure(error, host);
    }
  }
}
